/* A dataset of documents, seen as a numbered list of passages with their labels. Only an index is
 * held in memory. One thread at a time. */
#pragma once
#include "data/dataset.h"

typedef struct SmPassages SmPassages;

/* Borrows the dataset and the tokenizer. Segments follow the dataset's max_length, and a passage
 * has at most `max_tokens`, which is no less. Refuses an article that is not an annotated document.
 */
SmPassages *sm_passages_new(SmDataset *dataset, const SmTokenizer *tokenizer, int32_t max_tokens,
                            const SmMonitor *monitor, GError **error);
void sm_passages_free(SmPassages *passages);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmPassages, sm_passages_free)

size_t sm_passages_count(const SmPassages *passages);

/* Those that any of the documents has. */
SmLayers sm_passages_layers(const SmPassages *passages);

/* For batches. It has no places and no tags. */
SmExampleSource sm_passages_source(SmPassages *passages);

/* The title of the passage's document, which the caller frees. */
char *sm_passages_title(SmPassages *passages, size_t index, GError **error);

/* An array of SmArticle that frees them: all, or with a limit a fixed sample of that many. */
GPtrArray *sm_dataset_read_documents(SmDataset *dataset, size_t limit, const SmMonitor *monitor,
                                     GError **error);
