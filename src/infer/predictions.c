#include "infer/predictions.h"

#include "base/input.h"
#include "base/json_edit.h"
#include "base/output.h"
#include "base/paths.h"

#include <math.h>
#include <string.h>

enum { MAX_PREDICTIONS = 5000000, MAX_SPANS = 10000 };

static void clear_candidate(void *candidate) {
    g_free(((SmCandidate *)candidate)->text);
}

static void free_prediction(void *data) {
    SmPrediction *prediction = data;
    g_free(prediction->id);
    g_free(prediction->answer);
    g_array_unref(prediction->candidates);
    g_free(prediction);
}

SmPredictions *sm_predictions_new(void) {
    SmPredictions *predictions = g_new(SmPredictions, 1);
    *predictions = (SmPredictions){.list = g_ptr_array_new_with_free_func(free_prediction),
                                   .by_id = g_hash_table_new(g_str_hash, g_str_equal),
                                   .has_offsets = true};
    return predictions;
}

void sm_predictions_free(SmPredictions *predictions) {
    if (!predictions)
        return;
    g_hash_table_unref(predictions->by_id);
    g_ptr_array_unref(predictions->list);
    g_free(predictions);
}

SmPrediction *sm_predictions_add(SmPredictions *predictions, const char *id, const char *answer) {
    SmPrediction *prediction = g_new(SmPrediction, 1);
    *prediction = (SmPrediction){.id = g_strdup(id),
                                 .answer = g_strdup(answer),
                                 .candidates = g_array_new(FALSE, FALSE, sizeof(SmCandidate)),
                                 .no_answer_score = NAN};
    g_array_set_clear_func(prediction->candidates, clear_candidate);
    g_ptr_array_add(predictions->list, prediction);
    bool is_new = g_hash_table_insert(predictions->by_id, prediction->id, prediction);
    g_assert(is_new);
    return prediction;
}

void sm_prediction_add_candidate(SmPrediction *prediction, const char *text, SmSpan span,
                                 double score) {
    SmCandidate candidate = {g_strdup(text), span, score};
    g_array_append_val(prediction->candidates, candidate);
}

void sm_predictions_add_span(SmPredictions *predictions, const char *id, const SmText *context,
                             SmSpan span) {
    g_autofree char *text = span.start < span.end ? sm_text_slice(context, span) : NULL;
    SmPrediction *prediction = sm_predictions_add(predictions, id, text ? text : "");
    if (text)
        sm_prediction_add_candidate(prediction, text, span, 0);
}

const SmPrediction *sm_predictions_find(const SmPredictions *predictions, const char *id) {
    return g_hash_table_lookup(predictions->by_id, id);
}

SmSpan sm_prediction_span(const SmPrediction *prediction) {
    if (!prediction || !*prediction->answer || prediction->candidates->len == 0)
        return SM_NO_SPAN;
    return g_array_index(prediction->candidates, SmCandidate, 0).span;
}

static SmPrediction *add_new(SmPredictions *predictions, const char *id, const char *answer,
                             GError **error) {
    if (predictions->list->len == MAX_PREDICTIONS)
        sm_bad_input(error, "more than %d predictions", MAX_PREDICTIONS);
    else if (sm_predictions_find(predictions, id))
        sm_bad_input(error, "question '%s' is answered twice", id);
    else
        return sm_predictions_add(predictions, id, answer);
    return NULL;
}

static bool read_candidate(SmPrediction *prediction, const cJSON *json, GError **error) {
    const char *text = sm_json_string(json, "text", error);
    int64_t start, end;
    if (!text || !sm_json_integer(json, "start", 0, INT32_MAX - 1, &start, error) ||
        !sm_json_integer(json, "end", start + 1, INT32_MAX, &end, error))
        return false;
    if (prediction->candidates->len == 0 && *prediction->answer &&
        strcmp(text, prediction->answer) != 0)
        return sm_bad_input(error, "its text is not the answer; the best span comes first");
    const cJSON *score = sm_json_get(json, "score");
    sm_prediction_add_candidate(prediction, text, (SmSpan){(int32_t)start, (int32_t)end},
                                cJSON_IsNumber(score) ? score->valuedouble : 0);
    return true;
}

/* Hugging Face's tools have their own names for the answer. */
static const char *answer_key(const cJSON *json) {
    static const char *const keys[] = {"answer", "prediction_text", "predicted_answer"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (sm_json_get(json, keys[i]))
            return keys[i];
    return keys[0];
}

static bool read_record(SmPredictions *predictions, const cJSON *json, GError **error) {
    if (sm_json_get(json, "document") && !sm_json_get(json, "id"))
        return sm_bad_input(error, "these are documents, where answers to questions are needed");
    g_autofree char *id = sm_json_id(json, error);
    const char *answer = id ? sm_json_string(json, answer_key(json), error) : NULL;
    SmPrediction *prediction = answer ? add_new(predictions, id, answer, error) : NULL;
    if (!prediction || (sm_json_get(json, "spans") && !sm_json_array(json, "spans", error)))
        return false;
    if (cJSON_GetArraySize(sm_json_get(json, "spans")) > MAX_SPANS)
        return sm_bad_input(error, "more than %d spans", MAX_SPANS);
    const cJSON *span;
    cJSON_ArrayForEach (span, sm_json_get(json, "spans"))
        if (!read_candidate(prediction, span, error))
            return sm_fail_at(error, "span %u: ", prediction->candidates->len + 1);
    prediction->no_answer_score = sm_json_get_number(json, "no_answer_score");
    if (*answer && prediction->candidates->len == 0)
        predictions->has_offsets = false;
    return true;
}

static bool read_list(SmPredictions *predictions, const cJSON *list, const char *path,
                      GError **error) {
    size_t number = 0;
    const cJSON *json;
    cJSON_ArrayForEach (json, list) {
        number++;
        if (!sm_json_check_unique_keys(json, error) || !read_record(predictions, json, error))
            return sm_fail_at(error, "%s: prediction %zu: ", path, number);
    }
    return true;
}

static bool read_lines(SmPredictions *predictions, const char *path, GError **error) {
    g_autoptr(SmLines) lines = sm_json_lines_open(path, error);
    if (!lines)
        return false;
    for (cJSON *next; (next = sm_json_lines_next(lines));) {
        g_autoptr(cJSON) json = next;
        if (cJSON_IsArray(json) && !read_list(predictions, json, path, error))
            return false;
        if (!cJSON_IsArray(json) && !read_record(predictions, json, error))
            return sm_lines_blame(lines, error);
    }
    return sm_lines_finish(lines, error);
}

static bool read_whole(SmPredictions *predictions, const char *path, GError **error) {
    g_autoptr(cJSON) json = sm_json_read(path, error);
    if (!json)
        return false;
    if (cJSON_IsArray(json) && cJSON_IsObject(json->child))
        return read_list(predictions, json, path, error);
    if (!cJSON_IsObject(json))
        return sm_bad_input(error, "%s: expected predictions, as {\"id\": \"answer\", ...}", path);
    predictions->has_offsets = false;
    const cJSON *member;
    cJSON_ArrayForEach (member, json) {
        if (!cJSON_IsString(member))
            return sm_bad_input(error,
                                "%s: \"%s\" is not a string; expected predictions, as "
                                "{\"id\": \"answer\", ...}",
                                path, member->string);
        if (!add_new(predictions, member->string, member->valuestring, error))
            return sm_fail_at(error, "%s: ", path);
    }
    return true;
}

SmPredictions *sm_predictions_read(const char *path, GError **error) {
    g_autoptr(SmPredictions) predictions = sm_predictions_new();
    bool is_read =
        (sm_path_is_json_lines(path) ? read_lines : read_whole)(predictions, path, error);
    return is_read ? g_steal_pointer(&predictions) : NULL;
}

/* Further digits of a sum of two floats are noise. */
static double round_score(double score) {
    return round(score * 1e5) / 1e5;
}

static cJSON *to_json(const SmPrediction *prediction) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "id", prediction->id);
    cJSON_AddStringToObject(json, "answer", prediction->answer);
    if (!isnan(prediction->no_answer_score))
        cJSON_AddNumberToObject(json, "no_answer_score", round_score(prediction->no_answer_score));
    cJSON *spans = cJSON_AddArrayToObject(json, "spans");
    for (guint i = 0; i < prediction->candidates->len; i++) {
        const SmCandidate *candidate = &g_array_index(prediction->candidates, SmCandidate, i);
        cJSON *span = sm_json_append_object(spans);
        cJSON_AddStringToObject(span, "text", candidate->text);
        cJSON_AddNumberToObject(span, "start", candidate->span.start);
        cJSON_AddNumberToObject(span, "end", candidate->span.end);
        cJSON_AddNumberToObject(span, "score", round_score(candidate->score));
    }
    return json;
}

static bool write_lines(const SmPredictions *predictions, const char *path, GError **error) {
    g_autoptr(SmOutput) output = sm_output_file(path, error);
    if (!output)
        return false;
    for (guint i = 0; i < predictions->list->len; i++) {
        g_autoptr(cJSON) json = to_json(predictions->list->pdata[i]);
        g_autofree char *line = sm_json_print(json, false);
        fprintf(sm_output_stream(output), "%s\n", line);
    }
    return sm_output_commit(output, error);
}

bool sm_predictions_write(const SmPredictions *predictions, const char *path, GError **error) {
    if (sm_path_is_json_lines(path))
        return write_lines(predictions, path, error);
    g_autoptr(cJSON) json = cJSON_CreateObject();
    for (guint i = 0; i < predictions->list->len; i++) {
        const SmPrediction *prediction = predictions->list->pdata[i];
        cJSON_AddStringToObject(json, prediction->id, prediction->answer);
    }
    return sm_json_write(path, json, error);
}

char *sm_predictions_name_warning(const char *path) {
    static const char *const endings[] = {".conllu", ".conll", ".html", ".htm",  ".ann",
                                          ".csv",    ".tsv",   ".xml",  ".xlsx", ".md"};
    g_autofree char *lower = g_ascii_strdown(path, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(lower, endings[i]))
            return g_strdup_printf("%s will hold JSON, whatever its name says; predictions are "
                                   "named .json, or .jsonl to keep their offsets",
                                   path);
    return NULL;
}
