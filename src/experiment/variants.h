/* The settings that an experiment varies, and how settings are laid over a config. */
#pragma once
#include "experiment/experiment.h"

/* Every combination of the axes of "vary", as an array of SmVariant without configs. */
GArray *sm_variants_read(const cJSON *vary, GError **error);

/* Applies "KEY=VALUE" as `train --set` does. */
bool sm_override(cJSON *config, const char *assignment, GError **error);

/* The same for each member of {KEY: VALUE}. */
bool sm_override_all(cJSON *config, const cJSON *values, GError **error);
