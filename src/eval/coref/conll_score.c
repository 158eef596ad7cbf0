#include "base/input.h"
#include "base/log.h"
#include "data/corpora/conll.h"
#include "eval/coref/conll_files.h"

#include <string.h>

bool sm_conll_is_file(const char *path) {
    /* A look into a pipe would use up its start. */
    g_autoptr(SmLines) lines =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? sm_lines_open(path, NULL) : NULL;
    for (char *line; lines && (line = sm_lines_next(lines));)
        if (*g_strchug(line))
            return *line == '#';
    return false;
}

/* Name, part, and how often the two came before. The reader names a nameless document after its
 * file, which must not keep it from its partner in the other file. */
static GPtrArray *identify(const GPtrArray *sources, const char *path) {
    GPtrArray *identities = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *stem = sm_file_stem(path);
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < sources->len; i++) {
        const SmSource *source = sources->pdata[i];
        const char *part = source->part ? source->part + strspn(source->part, "0") : "";
        const char *name = strcmp(source->header, stem) == 0 ? "" : source->name;
        char *label = g_strjoin("\n", name, part, NULL);
        guint n_uses = GPOINTER_TO_UINT(g_hash_table_lookup(uses, label)) + 1;
        g_ptr_array_add(identities, g_strdup_printf("%s\n%u", label, n_uses));
        g_hash_table_insert(uses, label, GUINT_TO_POINTER(n_uses));
    }
    return identities;
}

static int compare_entities(const void *a, const void *b) {
    return ((const SmMember *)a)->entity - ((const SmMember *)b)->entity;
}

/* By entity, because the reference scorer leaves a repeated span to the entity that came first. */
static GArray *members_of(const SmSource *source) {
    GArray *members = g_array_new(FALSE, FALSE, sizeof(SmMember));
    for (guint i = 0; source && i < source->mentions->len; i++) {
        const SmSourceMention *mention = &g_array_index(source->mentions, SmSourceMention, i);
        g_array_append_val(members, ((SmMember){mention->words, mention->entity}));
    }
    g_array_sort(members, compare_entities);
    return members;
}

/* For each key, its response or NULL. */
static GPtrArray *pair_up(const GPtrArray *keys, const char *key_path, const GPtrArray *responses,
                          const char *response_path) {
    g_autoptr(GPtrArray) key_ids = identify(keys, key_path);
    g_autoptr(GPtrArray) response_ids = identify(responses, response_path);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < responses->len; i++)
        g_hash_table_insert(by_id, response_ids->pdata[i], responses->pdata[i]);
    GPtrArray *partners = g_ptr_array_new();
    for (guint i = 0; i < keys->len; i++)
        g_ptr_array_add(partners, keys->len == 1 && responses->len == 1
                                      ? responses->pdata[0]
                                      : g_hash_table_lookup(by_id, key_ids->pdata[i]));
    return partners;
}

cJSON *sm_conll_score(const char *key_path, const char *response_path, GError **error) {
    g_autoptr(GPtrArray) keys = sm_conll_load(key_path, error);
    g_autoptr(GPtrArray) responses = keys ? sm_conll_load(response_path, error) : NULL;
    if (!responses)
        return NULL;
    g_autoptr(GPtrArray) partners = pair_up(keys, key_path, responses, response_path);
    g_autoptr(GArray) documents = g_array_new(FALSE, FALSE, sizeof(SmClusterCounts));
    guint n_paired = 0;
    for (guint i = 0; i < keys->len; i++) {
        const SmSource *key = keys->pdata[i], *response = partners->pdata[i];
        if (response && response->words->len != key->words->len) {
            sm_bad_input(error, "%s: document '%s' has %u words, but %u in %s", response_path,
                         response->header, response->words->len, key->words->len, key_path);
            return NULL;
        }
        n_paired += response != NULL;
        g_autoptr(GArray) key_members = members_of(key);
        g_autoptr(GArray) response_members = members_of(response);
        SmClusterCounts counts = sm_clusters_count(key_members, response_members);
        g_array_append_val(documents, counts);
    }
    if (n_paired == 0) {
        sm_bad_input(error, "%s: no document has the name and part of one in %s", response_path,
                     key_path);
        return NULL;
    }
    if (n_paired < keys->len)
        sm_warn("%u of %u documents have no response; they count as unresolved",
                keys->len - n_paired, keys->len);
    if (n_paired < responses->len)
        sm_warn("%u of the response's documents are not in the key", responses->len - n_paired);
    cJSON *report = cJSON_CreateObject();
    sm_clusters_report(documents, true, report);
    return report;
}
