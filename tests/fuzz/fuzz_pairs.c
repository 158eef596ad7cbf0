/* A pairs file, read as .json and as .jsonl. What is accepted must survive being written. */
#include "data/pairs.h"
#include "fuzz/fuzz.h"

#include <string.h>

static bool check_round_trip(SmArticle *owned, G_GNUC_UNUSED void *data, GError **error) {
    g_autoptr(SmArticle) article = owned;
    g_autofree char *text = sm_article_print(article, error);
    g_autoptr(cJSON) json = text ? sm_json_parse(text, "written", 1, error) : NULL;
    g_autoptr(SmArticle) copy = json ? sm_article_from_json(json, error) : NULL;
    if (!copy)
        g_error("the article does not read back: %s", (*error)->message);
    g_autofree char *again = sm_article_print(copy, error);
    g_assert(strcmp(text, again) == 0);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    static const char *const names[] = {"pairs.json", "pairs.jsonl"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        GError *error = NULL;
        const char *path = fuzz_file(names[i], bytes, n_bytes);
        fuzz_outcome(sm_pairs_read(path, check_round_trip, NULL, &error), &error);
    }
    return 0;
}
