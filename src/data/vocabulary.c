#include "data/vocabulary.h"

#include "base/input.h"
#include "base/json.h"

#include <string.h>

static bool read_lines(const char *path, GPtrArray *entries, GError **error) {
    g_autoptr(SmLines) lines = sm_lines_open(path, error);
    if (!lines)
        return false;
    sm_lines_keep(lines, "the vocabulary");
    size_t n_entries = 0; /* an id is a line's number, so only the last blank lines are left out */
    for (char *line; (line = sm_lines_next(lines));) {
        g_ptr_array_add(entries, g_strdup(g_strchomp(line)));
        if (*line)
            n_entries = entries->len;
    }
    g_ptr_array_set_size(entries, (int)n_entries);
    return sm_lines_finish(lines, error);
}

static bool read_model(const cJSON *model, GPtrArray *entries, GError **error) {
    const cJSON *ids = sm_json_get(model, "vocab"), *entry;
    const char *prefix = cJSON_GetStringValue(sm_json_get(model, "continuing_subword_prefix"));
    if (!cJSON_IsObject(ids) || g_strcmp0(prefix, "##") != 0)
        return sm_bad_input(error, "not a WordPiece tokenizer");
    if (cJSON_GetArraySize(ids) > SM_MAX_KEPT_LINES)
        return sm_bad_input(error, "more entries than the limit of %d", SM_MAX_KEPT_LINES);
    g_ptr_array_set_size(entries, cJSON_GetArraySize(ids));
    cJSON_ArrayForEach (entry, ids) {
        double id = cJSON_GetNumberValue(entry);
        if (!(id >= 0 && id < entries->len) || entries->pdata[(size_t)id] ||
            strpbrk(entry->string, "\r\n"))
            return sm_bad_input(error, "entry '%s' is not one line with an id of its own below %u",
                                entry->string, entries->len);
        entries->pdata[(size_t)id] = g_strdup(entry->string);
    }
    return true;
}

bool sm_vocabulary_read(const char *folder, GPtrArray *entries, char **path, GError **error) {
    g_autofree char *json_path = g_build_filename(folder, "tokenizer.json", NULL);
    *path = g_build_filename(folder, "vocab.txt", NULL);
    if (g_file_test(*path, G_FILE_TEST_EXISTS))
        return read_lines(*path, entries, error);
    if (!g_file_test(json_path, G_FILE_TEST_EXISTS))
        return sm_bad_input(error,
                            "%s: no such file; the model needs the WordPiece vocabulary that it "
                            "was trained with (SpanBERT's is that of bert-base-cased)",
                            *path);
    g_free(*path);
    *path = g_steal_pointer(&json_path);
    g_autoptr(cJSON) json = sm_json_read(*path, error);
    return json && (read_model(sm_json_get(json, "model"), entries, error) ||
                    sm_fail_at(error, "%s: ", *path));
}
