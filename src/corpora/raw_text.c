#include "corpora/raw_text.h"

#include "base/search.h"
#include "text/english.h"
#include "text/spans.h"

static int compare_offsets(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static GArray *find_words(const SmSource *source, const SmText *text) {
    g_autoptr(GArray) cuts = g_array_new(FALSE, FALSE, sizeof(int32_t));
    g_autoptr(GHashTable) wholes = sm_span_table_new();
    for (guint i = 0; i < source->mentions->len; i++) {
        if (sm_source_mention(source, i)->is_one_word)
            g_hash_table_add(wholes, &sm_source_mention(source, i)->words);
        g_array_append_val(cuts, sm_source_mention(source, i)->words.start);
        g_array_append_val(cuts, sm_source_mention(source, i)->words.end);
    }
    g_array_append_vals(cuts, &text->n_chars, 1);
    g_array_sort(cuts, compare_offsets);
    GArray *words = g_array_new(FALSE, FALSE, sizeof(SmSpan));
    for (guint i = 0; i < cuts->len; i++) {
        SmSpan stretch = {i ? g_array_index(cuts, int32_t, i - 1) : 0,
                          g_array_index(cuts, int32_t, i)};
        g_autoptr(GArray) found = sm_english_words(text, stretch);
        if (g_hash_table_contains(wholes, &stretch))
            g_array_append_val(words, stretch);
        else
            g_array_append_vals(words, found->data, found->len);
    }
    return words;
}

bool sm_source_take_text(SmSource *source, const char *bytes, GError **error) {
    g_auto(SmText) text = sm_text_index(source->text = sm_source_keep(source, bytes));
    g_autoptr(GArray) words = find_words(source, &text);
    if (words->len > SM_MAX_KEPT_LINES)
        return sm_bad_input(error, "%s: its text passes the limit of %d words", source->path,
                            SM_MAX_KEPT_LINES);
    g_autoptr(GArray) sentences = sm_english_sentences(&text);
    for (guint i = 0, next = 0; i < words->len; i++) {
        SmSpan place = g_array_index(words, SmSpan, i);
        for (; next < sentences->len && g_array_index(sentences, SmSpan, next).start <= place.start;
             next++)
            sm_source_end_sentence(source);
        g_autofree char *form = sm_text_slice(&text, place);
        sm_source_add_word(source, form)->place = place;
    }
    for (guint i = 0; i < source->mentions->len; i++) {
        SmSourceMention *mention = sm_source_mention(source, i);
        mention->words = (SmSpan){SM_COUNT_BELOW(words, SmSpan, start, mention->words.start),
                                  SM_COUNT_BELOW(words, SmSpan, start, mention->words.end)};
        mention->core_end = mention->words.end;
    }
    return true;
}
