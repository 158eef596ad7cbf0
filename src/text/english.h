/* Rules of thumb for English text that comes without tokens or syntax. */
#pragma once
#include "text/text.h"

/* Whether `word`, in any case, is in a list of lower-case words written as " a an the ". */
bool sm_word_is_in(const char *word, const char *list);

/* Of SmSpan: runs of letters and digits, with hyphens inside them; the possessive 's; and each
 * other character that is not white space. */
GArray *sm_english_words(const SmText *text, SmSpan within);

/* Of SmSpan, without white space at their edges. A blank line ends a sentence, and so does final
 * punctuation before a word that is not lower-case, unless it closes an abbreviation. */
GArray *sm_english_sentences(const SmText *text);

/* The head of a noun phrase, which is not blank: the last word before any postmodifier. */
SmSpan sm_english_head(const SmText *text, SmSpan phrase);

bool sm_english_is_determiner(const char *word);
bool sm_english_is_pronoun(const char *word);
bool sm_english_is_wh_word(const char *word);
bool sm_english_is_time_noun(const char *word);

/* "pronoun", "name", "definite", "demonstrative", "possessive", "indefinite" or "bare". */
const char *sm_english_form(const SmText *text, SmSpan phrase, SmSpan head);
