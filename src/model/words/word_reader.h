/* Joins a window's tokens into words, and works out their features. */
#pragma once
#include "model/source.h"
#include "text/word.h"
#include "tokenizer/lexicon.h"

typedef struct SmWordReader SmWordReader;

/* Borrows the lexicon. With NULL, a word's vector is the mean of its tokens'. */
SmWordReader *sm_word_reader_new(const SmLexicon *lexicon, size_t max_length);
void sm_word_reader_free(SmWordReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmWordReader, sm_word_reader_free)

/* `window` and `tokens` are as the source gave them. Fills words[window->n_tokens], and
 * widens the gold spans to whole words. */
bool sm_word_reader_read(SmWordReader *reader, SmExampleSource source, size_t index,
                         SmWindow *window, const int32_t *tokens, SmWord *words, GError **error);
