/* Rank 0's side of a training run. */
#pragma once
#include "base/json.h"

typedef struct {
    const char *config;
    const char *const *assignments; /* see sm_config_read */
    const char *folder;
    int64_t stop_after; /* a step, or 0 */
    bool profile;
} SmTrainOptions;

/* Starts the run, or resumes it, and returns {task: {split: {metric: value}}} once it is finished.
 * Fails with SM_ERROR_STOPPED after stopping on request. */
cJSON *sm_coordinator_train(const SmTrainOptions *options, GError **error);

/* What the run would draw and cost on these ranks, as text. Writes no run folder. */
char *sm_coordinator_forecast(const SmTrainOptions *options, GError **error);
