/* The context of a generated pair, written word by word from a treebank's words and new ones. */
#pragma once
#include "corpora/clauses.h"

typedef struct {
    const SmParsedText *text;
    uint64_t key, n_draws;
    /* These count the context's characters. */
    GString *context;
    int32_t n_chars, sentence_start;
    GArray *sentences; /* of SmSpan */
    SmSpan trigger, antecedent;
    /* These count the text's words, and may be absent or -1. Copying such a word sets `antecedent`
     * or `trigger`, or writes the replacement. */
    SmSpan antecedent_words;
    int32_t trigger_word, replaced_word;
    const char *replacement;
} SmDraft;

/* `id` seeds the draws. */
SmDraft sm_draft_begin(const SmParsedText *text, const char *id);
void sm_draft_clear(SmDraft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SmDraft, sm_draft_clear)

/* A random number below n. */
guint sm_draft_draw(SmDraft *draft, size_t n);

/* The case of the first letter that a call writes. */
typedef enum { SM_AS_WRITTEN, SM_CAPITAL, SM_SMALL } SmInitial;

/* Both return where the first word stands. Spaces part `words`. */
SmSpan sm_draft_write_word(SmDraft *draft, const char *word, SmInitial initial);
SmSpan sm_draft_write_words(SmDraft *draft, const char *words, SmInitial initial);
void sm_draft_end_sentence(SmDraft *draft);

void sm_draft_copy_words(SmDraft *draft, SmSpan words, SmInitial initial);
void sm_draft_copy_sentence(SmDraft *draft, guint index);

/* Copies up to three of the sentences before `index`, and takes their words out of `room`. */
void sm_draft_copy_earlier(SmDraft *draft, guint index, int32_t *room);

/* Copies that sentence three times in four, if there is one and it has at most `room` words. */
void sm_draft_copy_later(SmDraft *draft, guint index, int32_t room);

/* Adds a paragraph that asks about the trigger. */
void sm_draft_add_pair(const SmDraft *draft, SmArticle *article, const char *id);
