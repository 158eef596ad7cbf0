/* BERT's WordPiece tokenizer, with offsets into the original text. Immutable once loaded. */
#pragma once
#include "base/error.h"

typedef struct SmTokenizer SmTokenizer;

/* Reads a model folder's vocab.txt. Casing comes from tokenizer_config.json, or else from the
 * vocabulary. */
SmTokenizer *sm_tokenizer_load(const char *model_folder, GError **error);
void sm_tokenizer_free(SmTokenizer *tokenizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmTokenizer, sm_tokenizer_free)

/* Writes the files that transformers needs to tokenize the same way. */
bool sm_tokenizer_save(const SmTokenizer *tokenizer, const char *folder, GError **error);

size_t sm_tokenizer_size(const SmTokenizer *tokenizer);
bool sm_tokenizer_lowercases(const SmTokenizer *tokenizer);
