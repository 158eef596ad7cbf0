/* Questions about texts in memory, as the same windows that their shards would give. */
#pragma once
#include "model/source.h"

typedef struct SmTextSource SmTextSource;

/* Borrows the tokenizer. The windowing has been checked. */
SmTextSource *sm_text_source_new(const SmTokenizer *tokenizer, const SmWindowing *windowing);
void sm_text_source_free(SmTextSource *texts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmTextSource, sm_text_source_free)

/* Adds the windows of each of the paragraph's questions, without their answers. */
void sm_text_source_add(SmTextSource *texts, const SmParagraph *paragraph);

size_t sm_text_source_n_windows(const SmTextSource *texts);
SmExampleSource sm_text_source(SmTextSource *texts);
