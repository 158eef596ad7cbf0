/* Chooses a sweep's settings on dev. docs/experiments.md describes the report's "rankings". */
#pragma once
#include "report/sweep_files/manifest.h"

/* Below the sweep's folder. */
#define SM_BEST_FOLDER "best"

/* `arms` has, for each of the manifest's, its mean dev score and deviation. */
typedef struct {
    double mean, deviation;
    const char *metric;
    bool is_finished;
} SmDevScore;
void sm_selection_add_rankings(cJSON *report, const SmManifest *manifest, const SmDevScore *arms);

/* Writes the best config of each ranking that is complete. */
bool sm_selection_save(const cJSON *report, const char *folder, GError **error);
