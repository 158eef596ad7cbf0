#include "data/id_set.h"

#include "base/random.h"

/* A set of hashes takes 12 bytes a slot. Among 3 million ids, two collide once in 4 million files.
 */
struct SmIdSet {
    GHashTable *hashes;
};

SmIdSet *sm_id_set_new(void) {
    SmIdSet *ids = g_new(SmIdSet, 1);
    ids->hashes = g_hash_table_new(NULL, NULL);
    return ids;
}

void sm_id_set_free(SmIdSet *ids) {
    if (ids)
        g_hash_table_unref(ids->hashes);
    g_free(ids);
}

bool sm_id_set_add_question(SmIdSet *ids, const SmQuestion *question, GError **error) {
    return g_hash_table_add(ids->hashes, GSIZE_TO_POINTER(sm_random_named(0, question->id))) ||
           sm_bad_input(error, "the id '%s' is used twice", question->id);
}

bool sm_id_set_add(SmIdSet *ids, const SmArticle *article, GError **error) {
    for (guint p = 0; p < article->paragraphs->len; p++) {
        const SmParagraph *paragraph = article->paragraphs->pdata[p];
        for (guint q = 0; q < paragraph->questions->len; q++)
            if (!sm_id_set_add_question(ids, paragraph->questions->pdata[q], error))
                return false;
    }
    return true;
}
