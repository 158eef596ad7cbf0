/* In prediction a rank gets only its own micro-batches, and returns their windows' best spans, or
 * else their states. */
#pragma once
#include "mpi/world.h"
#include "train/step/replica.h"

/* Collective, both. The plan and its requests come from rank 0's replica, and the results go there.
 */
void sm_prediction_scatter(const SmWorld *world, SmReplica *replica, SmPlanSize size);
void sm_prediction_gather(const SmWorld *world, SmReplica *replica);
