/* The name of a run's folder in a sweep follows from all that decides its results, and from
 * nothing else. */
#pragma once
#include "experiment/plan/run_estimate.h"

/* Below the sweep's folder. */
#define SM_RUNS_FOLDER "runs"

typedef struct {
    const SmRunEstimate *estimate;
    int64_t seed;
    /* Of the run whose model it starts from, or both NULL. */
    const SmRunEstimate *first_stage;
    const char *first_folder;
} SmRunIdentity;

/* The folder's path within `sweep`, which may be NULL. There is always one, which the caller frees.
 * `fault` is set if the choice rests on a file that could not be read. */
char *sm_run_name_choose(const SmRunIdentity *run, const char *sweep, GError **fault);
