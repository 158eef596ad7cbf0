#include "data/span_json.h"

#include <math.h>

bool sm_json_optional_array(const cJSON *object, const char *key, const cJSON **array,
                            GError **error) {
    *array = sm_json_given(object, key);
    return !*array || sm_json_array(object, key, error);
}

bool sm_json_flag(const cJSON *object, const char *key, bool *flag, GError **error) {
    const cJSON *member = sm_json_given(object, key);
    *flag = cJSON_IsTrue(member);
    return !member || cJSON_IsBool(member) ||
           sm_bad_input(error, "\"%s\" must be true or false", key);
}

bool sm_json_to_offset(const cJSON *json, int32_t *offset) {
    double number = cJSON_GetNumberValue(json);
    if (!(number >= 0 && number <= INT32_MAX && number == floor(number)))
        return false;
    *offset = (int32_t)number;
    return true;
}

bool sm_json_to_offsets(const cJSON *json, int32_t *offsets, int n_offsets) {
    if (!cJSON_IsArray(json) || cJSON_GetArraySize(json) != n_offsets)
        return false;
    const cJSON *item;
    cJSON_ArrayForEach (item, json)
        if (!sm_json_to_offset(item, offsets++))
            return false;
    return true;
}

bool sm_json_to_span(const cJSON *json, const char *what, SmSpan within, SmSpan *span,
                     GError **error) {
    int32_t ends[2] = {0};
    bool is_pair = sm_json_to_offsets(json, ends, 2);
    *span = (SmSpan){ends[0], ends[1]};
    return (is_pair && span->start < span->end && sm_span_contains(within, *span)) ||
           sm_bad_input(error, "\"%s\" must be [start, end] with %d <= start < end <= %d", what,
                        within.start, within.end);
}

bool sm_json_optional_span(const cJSON *object, const char *key, SmSpan within, SmSpan *span,
                           GError **error) {
    const cJSON *member = sm_json_given(object, key);
    *span = SM_NO_SPAN;
    return !member || sm_json_to_span(member, key, within, span, error);
}

cJSON *sm_span_to_json(SmSpan span) {
    return cJSON_CreateIntArray((const int[]){span.start, span.end}, 2);
}

void sm_json_add_span(cJSON *object, const char *key, SmSpan span) {
    if (sm_span_is_present(span))
        cJSON_AddItemToObject(object, key, sm_span_to_json(span));
}
