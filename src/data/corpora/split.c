#include "data/corpora/split.h"

#include "base/input.h"

#include <string.h>

static const char *const SPLITS[] = {"test", "dev", "train"};

const char *sm_split_find(const char *name, GError **error) {
    const char *const *row = sm_table_find(SPLITS, name, "split", error);
    return row ? *row : NULL;
}

const char *sm_split_of_key(const char *key) {
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    digest[8] = '\0';
    guint64 tenth = g_ascii_strtoull(digest, NULL, 16) % 10;
    return SPLITS[MIN(tenth, 2)];
}

struct SmSplitList {
    GHashTable *names; /* name -> whether it was asked for */
};

static char *comparable_name(const char *name) {
    static const char *const extensions[] = {".tsv", ".txt", ".conll", ".conllu", ".ptb", ".mrg"};
    g_autofree char *base = g_path_get_basename(name);
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (g_str_has_suffix(base, extensions[i]))
            *strrchr(base, '.') = '\0';
    return g_utf8_normalize(base, -1, G_NORMALIZE_NFC); /* macOS decomposes file names */
}

SmSplitList *sm_split_list_read(const char *path, const char *split, GError **error) {
    g_autoptr(SmLines) lines = sm_lines_open(path, error);
    if (!lines)
        return NULL;
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_headings = false, is_wanted = true;
    for (char *line; (line = sm_lines_next(lines));) {
        if (*g_strstrip(line) == '#') {
            const char *heading = line + strspn(line, "# \t");
            if (!has_headings && !sm_split_find(heading, NULL))
                continue; /* a title or a comment */
            if (!has_headings)
                g_hash_table_remove_all(names); /* what came before was an introduction */
            has_headings = true;
            is_wanted = strcmp(heading, split) == 0;
        } else if (*line && is_wanted) {
            bool has_bullet = g_str_has_prefix(line, "* ") || g_str_has_prefix(line, "- ");
            g_hash_table_insert(names, comparable_name(has_bullet ? g_strchug(line + 1) : line),
                                NULL);
        }
    }
    if (!sm_lines_finish(lines, error))
        return NULL;
    if (g_hash_table_size(names) == 0) {
        sm_bad_input(error, "%s: lists no document for the split '%s'", path, split);
        return NULL;
    }
    SmSplitList *list = g_new(SmSplitList, 1);
    list->names = g_steal_pointer(&names);
    return list;
}

void sm_split_list_free(SmSplitList *list) {
    if (list)
        g_hash_table_unref(list->names);
    g_free(list);
}

bool sm_split_list_has(SmSplitList *list, const char *document) {
    g_autofree char *name = comparable_name(document);
    if (!g_hash_table_contains(list->names, name))
        return false;
    g_hash_table_insert(list->names, g_steal_pointer(&name), GINT_TO_POINTER(true));
    return true;
}

guint sm_split_list_n_unused(const SmSplitList *list) {
    GHashTableIter names;
    void *is_used;
    guint n_unused = 0;
    g_hash_table_iter_init(&names, list->names);
    while (g_hash_table_iter_next(&names, NULL, &is_used))
        n_unused += !is_used;
    return n_unused;
}
