#include "run/record.h"

#include "base/lookup.h"

#include <string.h>
#include <zlib.h>

static char *model_digest(const SmModelFolder *model, const float *weights, size_t n_weights) {
    SmNormalization normalization = sm_tokenizer_normalization(model->tokenizer);
    g_autofree char *config = sm_json_print(model->config, false);
    g_autofree char *text = g_strdup_printf(
        "%s %s %d%d%d %lx%s", config, sm_tokenizer_digest(model->tokenizer),
        normalization.do_lower_case, normalization.strip_accents,
        normalization.tokenize_chinese_chars,
        crc32_z(0, (const Bytef *)weights, n_weights * sizeof *weights), /* SHA-256 is slow */
        model->lexicon ? sm_lexicon_text(model->lexicon) : "");
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

cJSON *sm_run_record_new(const SmConfig *config, const SmModelFolder *model, const float *weights,
                         size_t n_weights, cJSON *task_digests) {
    g_autofree char *digest = model_digest(model, weights, n_weights);
    cJSON *record = cJSON_Duplicate(config->resolved, true);
    cJSON *provenance = cJSON_AddObjectToObject(record, "provenance");
    cJSON_AddStringToObject(provenance, "spanmix", SM_VERSION);
    cJSON_AddStringToObject(provenance, "model", digest);
    cJSON_AddItemToObject(provenance, "tasks", task_digests);
    return record;
}

static void remove_keys(cJSON *object, const char *const *keys, size_t n_keys) {
    for (size_t i = 0; i < n_keys; i++)
        cJSON_DeleteItemFromObjectCaseSensitive(object, keys[i]);
}

void sm_run_record_remove_free_keys(cJSON *config) {
    static const char *const keys[] = {"threads", "time_budget", "timeout", "keep_checkpoints",
                                       "checkpoint_every"};
    remove_keys(config, keys, G_N_ELEMENTS(keys));
    cJSON *stage;
    cJSON_ArrayForEach (stage, sm_json_get(config, "stages"))
        remove_keys(stage, keys, G_N_ELEMENTS(keys));
}

cJSON *sm_run_record_canonical(const cJSON *record) {
    static const char *const paths[] = {"model", "word_vectors"};
    cJSON *canonical = cJSON_Duplicate(record, true), *member;
    sm_run_record_remove_free_keys(canonical);
    remove_keys(canonical, paths, G_N_ELEMENTS(paths));
    cJSON_ArrayForEach (member, sm_json_get(canonical, "tasks"))
        remove_keys(member, sm_split_names, SM_N_SPLITS);
    cJSON_DeleteItemFromObjectCaseSensitive(sm_json_get(canonical, "provenance"), "spanmix");
    return canonical;
}

/* The names of an object's members, or the length of an array, or else the value. */
static char *outline_of(const cJSON *json) {
    if (cJSON_IsArray(json) && cJSON_IsObject(json->child))
        return g_strdup_printf("a list of %d", cJSON_GetArraySize(json));
    if (!cJSON_IsObject(json))
        return json ? sm_json_print(json, false) : g_strdup("not set");
    GString *names = g_string_new("{");
    const cJSON *member;
    cJSON_ArrayForEach (member, json)
        g_string_append_printf(names, "%s%s", member->string, member->next ? ", " : "");
    return g_string_free(g_string_append_c(names, '}'), FALSE);
}

static bool report_difference(const char *field, const char *was, const char *is, GError **error) {
    static const char digests[] = "provenance.";
    if (g_str_has_prefix(field, digests))
        return sm_bad_input(error, "the contents of \"%s\" have changed since this run began",
                            field + strlen(digests));
    return sm_bad_input(error, "\"%s\" was %s when this run began, and is now %s", field, was, is);
}

/* Members come first, so that the message names the deepest field that it can. */
static bool compare(const cJSON *stored, const cJSON *now, const char *field, GError **error) {
    bool is_list = cJSON_IsArray(now) && cJSON_IsObject(now->child) && cJSON_IsArray(stored);
    if (is_list || (cJSON_IsObject(now) && cJSON_IsObject(stored))) {
        int index = 0;
        const cJSON *member;
        cJSON_ArrayForEach (member, now) {
            g_autofree char *name =
                is_list ? g_strdup_printf("%d", index) : g_strdup(member->string);
            g_autofree char *path = g_strconcat(field, *field ? "." : "", name, NULL);
            const cJSON *old =
                is_list ? cJSON_GetArrayItem(stored, index++) : sm_json_get(stored, name);
            if (!compare(old, member, path, error))
                return false;
        }
    }
    g_autofree char *was = outline_of(stored);
    g_autofree char *is = outline_of(now);
    return strcmp(was, is) == 0 || report_difference(field, was, is, error);
}

bool sm_run_record_check_version(const char *path, GError **error) {
    if (sm_path_is_absent(path))
        return true;
    g_autoptr(GError) fault = NULL;
    g_autoptr(cJSON) stored = sm_json_read(path, &fault);
    if (!sm_check_readable(fault, error))
        return false;
    return sm_check_format_version(sm_json_get_number(stored, "format_version"), SM_CONFIG_VERSION,
                                   error) ||
           sm_fail_at(error, "%s: ", path);
}

/* The limit on a micro-batch only reorders sums, and lowering it is the cure for too little memory.
 * It is part of every run's id, so the record keeps the value that the run began with. */
static void keep_first_chunk_tokens(cJSON *record, const cJSON *stored) {
    const cJSON *first = sm_json_get(stored, "chunk_tokens");
    if (cJSON_IsNumber(first) && !cJSON_IsTrue(sm_json_get(stored, "reproducible")))
        cJSON_SetNumberHelper(sm_json_get(record, "chunk_tokens"), first->valuedouble);
}

bool sm_run_record_continue(cJSON *record, const char *path, GError **error) {
    g_autoptr(cJSON) stored = sm_json_read(path, error);
    if (!stored)
        return false;
    keep_first_chunk_tokens(record, stored);
    g_autoptr(cJSON) was = sm_run_record_canonical(stored);
    g_autoptr(cJSON) is = sm_run_record_canonical(record);
    g_autoptr(GError) difference = NULL;
    return compare(was, is, "", &difference) ||
           sm_bad_input(error, "%s: %s; change it back, or train into another folder", path,
                        difference->message);
}

char *sm_run_record_id(const cJSON *record) {
    g_autoptr(cJSON) canonical = sm_run_record_canonical(record);
    g_autofree char *text = sm_json_print(canonical, false);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}
