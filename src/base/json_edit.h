/* Two changes to JSON that cJSON has no call for. */
#pragma once
#include "base/json.h"

/* Returns the new, empty object at the array's end. */
cJSON *sm_json_append_object(cJSON *array);

/* Adds the member or replaces it, and takes ownership of the value. */
void sm_json_put(cJSON *object, const char *key, cJSON *value);
