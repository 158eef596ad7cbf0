#include "model/batch.h"

SmBatch *sm_batch_new(size_t capacity, size_t max_length) {
    SmBatch *batch = g_new(SmBatch, 1);
    *batch = (SmBatch){.capacity = capacity,
                       .max_length = max_length,
                       .examples = g_new(SmExample, capacity),
                       .tokens = g_malloc_n(capacity, max_length * sizeof(int32_t))};
    return batch;
}

void sm_batch_free(SmBatch *batch) {
    if (!batch)
        return;
    g_free(batch->examples);
    g_free(batch->tokens);
    g_free(batch->words);
    g_free(batch->passage_rows);
    sm_word_reader_free(batch->word_reader);
    g_free(batch);
}

void sm_batch_read_words(SmBatch *batch, const SmLexicon *lexicon) {
    batch->words = g_malloc_n(batch->capacity, batch->max_length * sizeof(SmWord));
    batch->word_reader = sm_word_reader_new(lexicon, batch->max_length);
}

void sm_batch_take_passages(SmBatch *batch) {
    batch->passage_rows = g_malloc_n(batch->capacity, batch->max_length * sizeof(SmPassageRow));
}

void sm_batch_clear(SmBatch *batch) {
    batch->n_examples = batch->n_tokens = 0;
}

static bool read_example(SmBatch *batch, SmExampleSource source, size_t index, SmExample *example,
                         GError **error) {
    int32_t *tokens = batch->tokens + batch->n_tokens;
    if (source.type->read_passage) {
        example->window.n_tokens = source.type->length(source.self, index);
        return source.type->read_passage(source.self, index, &example->passage, tokens,
                                         batch->passage_rows + batch->n_tokens, error);
    }
    return source.type->read(source.self, index, &example->window, tokens, error) &&
           (!batch->word_reader ||
            sm_word_reader_read(batch->word_reader, source, index, &example->window, tokens,
                                batch->words + batch->n_tokens, error));
}

SmExample *sm_batch_add(SmBatch *batch, SmExampleSource source, size_t window_index,
                        GError **error) {
    g_assert(batch->n_examples < batch->capacity);
    g_assert((size_t)source.type->length(source.self, window_index) <= batch->max_length);
    SmExample *example = &batch->examples[batch->n_examples];
    *example = (SmExample){.first_token = batch->n_tokens};
    if (!read_example(batch, source, window_index, example, error))
        return NULL;
    batch->n_examples++;
    batch->n_tokens += (size_t)example->window.n_tokens;
    return example;
}
