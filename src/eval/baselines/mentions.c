#include "base/search.h"
#include "eval/baselines/rules.h"
#include "text/english.h"
#include "text/spans.h"

/* Each pronoun may stand for the others of its list. */
static const char *const PRONOUN_FAMILIES[] = {
    " i me my mine myself ",
    " we us our ours ourselves ",
    " you your yours yourself ",
    " he him his himself ",
    " she her hers herself ",
    " it its itself ",
    " they them their theirs themselves ",
};

static const SmMention *mention_at(const SmPassage *passage, guint index) {
    return &g_array_index(passage->mentions, SmMention, index);
}

static guint count_earlier(const SmPassage *passage, SmSpan anaphor) {
    return (guint)SM_COUNT_UP_TO(passage->mentions, SmMention, span.end, anaphor.start);
}

SmSpan sm_rule_nearest_mention(const SmPassage *passage, const SmQuestion *question) {
    guint n = count_earlier(passage, question->anaphor);
    return n ? mention_at(passage, n - 1)->span : SM_NO_SPAN;
}

SmSpan sm_rule_first_mention(const SmPassage *passage, const SmQuestion *question) {
    return count_earlier(passage, question->anaphor) ? mention_at(passage, 0)->span : SM_NO_SPAN;
}

static const char *last_form(const SmPassage *passage, SmSpan span) {
    SmSpan words = sm_span_to_words(passage->words, span);
    return sm_span_is_present(words) ? passage->forms->pdata[words.end - 1] : "";
}

/* Each kind of key has its own first letter. A long wording is told by its start and its length. */
static char *wording_key(const SmPassage *passage, SmSpan span) {
    enum { MAX_WORDS = 200 };
    SmSpan words = sm_span_to_words(passage->words, span);
    g_autoptr(GString) wording = g_string_new(NULL);
    for (int32_t i = words.start; i < MIN(words.end, words.start + MAX_WORDS); i++)
        g_string_append(g_string_append_c(wording, ' '), passage->forms->pdata[i]);
    return g_strdup_printf("w%d%s", words.end - words.start, wording->str);
}

static char *head_key(const SmPassage *passage, SmSpan head) {
    return g_strconcat("h", last_form(passage, head), NULL);
}

/* NULL for a word that is in no family. */
static char *family_key(const char *word) {
    for (size_t i = 0; i < G_N_ELEMENTS(PRONOUN_FAMILIES); i++)
        if (sm_word_is_in(word, PRONOUN_FAMILIES[i]))
            return g_strdup_printf("p%zu", i);
    return NULL;
}

GHashTable *sm_passage_index_mentions(const SmPassage *passage) {
    GHashTable *index =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < passage->mentions->len; i++) {
        const SmMention *mention = mention_at(passage, i);
        char *keys[] = {wording_key(passage, mention->span), head_key(passage, mention->head),
                        family_key(last_form(passage, mention->head))};
        for (size_t k = 0; k < G_N_ELEMENTS(keys) && keys[k]; k++) {
            GArray *list = g_hash_table_lookup(index, keys[k]);
            if (list)
                g_free(keys[k]);
            else
                g_hash_table_insert(index, keys[k], list = g_array_new(FALSE, FALSE, sizeof i));
            g_array_append_val(list, i);
        }
    }
    return index;
}

/* The last of the first n mentions that has the key. */
static SmSpan find_latest(const SmPassage *passage, const char *key, guint n) {
    const GArray *list = g_hash_table_lookup(passage->mentions_by_key, key);
    int32_t n_found = list ? sm_count_keys_below(list, sizeof(guint), 0, n) : 0;
    return n_found ? mention_at(passage, g_array_index(list, guint, n_found - 1))->span
                   : SM_NO_SPAN;
}

SmSpan sm_rule_same_string(const SmPassage *passage, const SmQuestion *question) {
    SmSpan anaphor = question->anaphor;
    guint n_earlier = count_earlier(passage, anaphor);
    g_autofree char *text = sm_text_slice(&passage->text, anaphor);
    g_autofree char *family = family_key(text);
    g_autofree char *wording = wording_key(passage, anaphor);
    g_autofree char *head = head_key(passage, sm_english_head(&passage->text, anaphor));
    SmSpan found = find_latest(passage, family ? family : wording, n_earlier);
    if (!sm_span_is_present(found))
        found = find_latest(passage, head, n_earlier);
    if (sm_span_is_present(found) || !sm_english_is_pronoun(text))
        return found;
    return sm_rule_nearest_mention(passage, question);
}
