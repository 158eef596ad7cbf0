/* The part of a config that each stage may override. */
#pragma once
#include "train/config.h"
#include "train/settings.h"

extern const SmSetting sm_stage_keys[];

/* Reads `json` over the config's top level, `base`, and adds every setting to `resolved`. The
 * config's tasks are already read. */
bool sm_stage_read(const cJSON *json, const cJSON *base, const SmConfig *config, SmStage *stage,
                   cJSON *resolved, GError **error);
