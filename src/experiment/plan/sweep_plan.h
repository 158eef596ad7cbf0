/* Turns an experiment into its arms, and the fewest runs that serve them. */
#pragma once
#include "experiment/plan/run_name.h"

typedef struct {
    SmManifest *manifest; /* its targets have no files yet */
    GPtrArray *estimates; /* the SmRunEstimate of each run */
    /* By target: a task whose paths are the shards of the dev and test sets. */
    const SmTask **target_tasks;
} SmSweepPlan;

/* Borrows from the experiment and the estimator. */
SmSweepPlan *sm_sweep_plan_new(const SmExperiment *experiment, SmRunEstimator *estimator,
                               const char *folder, GError **error);
void sm_sweep_plan_free(SmSweepPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmSweepPlan, sm_sweep_plan_free)

/* The config of a run, with paths from its folder. The caller frees it. */
cJSON *sm_sweep_plan_request(const SmSweepPlan *plan, size_t index);

/* Its input checksums, which the caller frees. */
cJSON *sm_sweep_plan_input_checksums(const SmSweepPlan *plan, size_t index);
