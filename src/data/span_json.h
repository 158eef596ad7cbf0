/* Offsets, spans and optional members, as pairs files spell them. */
#pragma once
#include "text/article.h"

/* Optional members. Exports from data frames write null for one that is absent. */
bool sm_json_optional_array(const cJSON *object, const char *key, const cJSON **array,
                            GError **error);
bool sm_json_flag(const cJSON *object, const char *key, bool *flag, GError **error);

bool sm_json_to_offset(const cJSON *json, int32_t *offset);
bool sm_json_to_offsets(const cJSON *json, int32_t *offsets, int n_offsets);

/* A span that is not empty and lies `within`. `what` names it in the message. */
bool sm_json_to_span(const cJSON *json, const char *what, SmSpan within, SmSpan *span,
                     GError **error);
bool sm_json_optional_span(const cJSON *object, const char *key, SmSpan within, SmSpan *span,
                           GError **error);

cJSON *sm_span_to_json(SmSpan span);

/* An absent span is left out. */
void sm_json_add_span(cJSON *object, const char *key, SmSpan span);
