#include "corpora/draft.h"

#include "base/random.h"
#include "text/question_builder.h"

SmDraft sm_draft_begin(const SmParsedText *text, const char *id) {
    return (SmDraft){text,
                     sm_random_named(0, id),
                     .context = g_string_new(NULL),
                     .sentences = g_array_new(FALSE, FALSE, sizeof(SmSpan)),
                     .antecedent = SM_NO_SPAN,
                     .antecedent_words = SM_NO_SPAN,
                     .trigger_word = -1,
                     .replaced_word = -1};
}

void sm_draft_clear(SmDraft *draft) {
    g_string_free(draft->context, TRUE);
    g_array_unref(draft->sentences);
}

guint sm_draft_draw(SmDraft *draft, size_t n) {
    return (guint)(sm_random(draft->key, draft->n_draws++) % n);
}

SmSpan sm_draft_write_word(SmDraft *draft, const char *word, SmInitial initial) {
    if (draft->n_chars > 0) {
        g_string_append_c(draft->context, ' ');
        draft->sentence_start += draft->sentence_start == draft->n_chars++;
    }
    size_t first_byte = draft->context->len;
    char *first = g_string_append(draft->context, word)->str + first_byte;
    if (initial != SM_AS_WRITTEN)
        *first = (initial == SM_CAPITAL ? g_ascii_toupper : g_ascii_tolower)(*first);
    SmSpan span = {draft->n_chars, draft->n_chars + sm_count_chars(word)};
    draft->n_chars = span.end;
    return span;
}

SmSpan sm_draft_write_words(SmDraft *draft, const char *words, SmInitial initial) {
    g_auto(GStrv) list = g_strsplit(words, " ", 0);
    SmSpan first = sm_draft_write_word(draft, list[0], initial);
    for (char **word = list + 1; *word; word++)
        sm_draft_write_word(draft, *word, SM_AS_WRITTEN);
    return first;
}

void sm_draft_end_sentence(SmDraft *draft) {
    SmSpan sentence = {draft->sentence_start, draft->n_chars};
    if (sentence.start < sentence.end)
        g_array_append_val(draft->sentences, sentence);
    draft->sentence_start = draft->n_chars;
}

void sm_draft_copy_words(SmDraft *draft, SmSpan words, SmInitial initial) {
    for (int32_t i = words.start; i < words.end; i++) {
        const char *form = draft->text->forms->pdata[i];
        SmInitial own = i == words.start ? initial : SM_AS_WRITTEN;
        if (i == draft->replaced_word) {
            own = own == SM_AS_WRITTEN && g_ascii_isupper(*form) ? SM_CAPITAL : own;
            form = draft->replacement;
        }
        SmSpan span = sm_draft_write_word(draft, form, own);
        if (i == draft->trigger_word)
            draft->trigger = span;
        if (i == draft->antecedent_words.start)
            draft->antecedent.start = span.start;
        if (i == draft->antecedent_words.end - 1)
            draft->antecedent.end = span.end;
    }
}

void sm_draft_copy_sentence(SmDraft *draft, guint index) {
    sm_draft_copy_words(draft, sm_parsed_sentence(draft->text, index), SM_AS_WRITTEN);
    sm_draft_end_sentence(draft);
}

static int32_t count_words(const SmDraft *draft, guint index) {
    SmSpan sentence = sm_parsed_sentence(draft->text, index);
    return sentence.end - sentence.start;
}

void sm_draft_copy_earlier(SmDraft *draft, guint index, int32_t *room) {
    guint first = index;
    for (guint n = 1 + sm_draft_draw(draft, 3); n > 0 && first > 0; n--, first--) {
        int32_t n_words = count_words(draft, first - 1);
        if (n_words > *room)
            break;
        *room -= n_words;
    }
    for (; first < index; first++)
        sm_draft_copy_sentence(draft, first);
}

void sm_draft_copy_later(SmDraft *draft, guint index, int32_t room) {
    if (index < draft->text->sentences->len && count_words(draft, index) <= room &&
        sm_draft_draw(draft, 4) > 0)
        sm_draft_copy_sentence(draft, index);
}

void sm_draft_add_pair(const SmDraft *draft, SmArticle *article, const char *id) {
    static const SmContextRule everything = {INT32_MAX, INT32_MAX, .outside_is_no_answer = true};
    g_auto(SmText) text = sm_text_index(draft->context->str);
    g_autoptr(SmQuestionBuilder) builder =
        sm_question_builder_new(article, &text, draft->sentences, &everything);
    sm_question_builder_ask(builder, id, draft->trigger, draft->trigger.end);
    if (sm_span_is_present(draft->antecedent))
        sm_question_builder_answer(builder, draft->antecedent);
}
