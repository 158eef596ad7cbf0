/* The windows of one step, or of one round of evaluation, in the order they were drawn. */
#pragma once
#include "model/pass.h"
#include "model/words/word_reader.h"

typedef struct {
    size_t capacity, max_length;
    size_t n_examples, n_tokens;
    SmExample *examples;
    int32_t *tokens; /* end to end */
    /* Both are NULL unless the batch is for an encoder that reads words. */
    SmWord *words;
    SmWordReader *word_reader;
    SmPassageRow *passage_rows; /* NULL unless the batch takes passages */
} SmBatch;

SmBatch *sm_batch_new(size_t capacity, size_t max_length);
void sm_batch_free(SmBatch *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmBatch, sm_batch_free)

/* From now on, windows come with their words. Borrows the lexicon, which may be NULL. */
void sm_batch_read_words(SmBatch *batch, const SmLexicon *lexicon);

/* From now on, it takes passages too. */
void sm_batch_take_passages(SmBatch *batch);

void sm_batch_clear(SmBatch *batch);

/* Reads a window or a passage into the batch, which must have room. */
SmExample *sm_batch_add(SmBatch *batch, SmExampleSource source, size_t window_index,
                        GError **error);
