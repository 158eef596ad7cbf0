/* A shard folder opened for reading, seen as a numbered list of windows. Only an index is held in
 * memory; tokens are read, and checked, on demand. One thread at a time. */
#pragma once
#include "base/monitor.h"
#include "data/fingerprint.h"
#include "model/source.h"
#include "text/article.h"

typedef struct SmDataset SmDataset;

/* `path` is a shard folder or a pairs file. Pairs are sharded into `shard_folder`, unless it
 * already holds shards of the same bytes and tokenizer. Shards made
 * with another tokenizer are refused; for a shard folder, a NULL tokenizer accepts any. */
SmDataset *sm_dataset_open(const char *path, const char *shard_folder, const SmTokenizer *tokenizer,
                           const SmWindowing *windowing, const SmMonitor *monitor, GError **error);
void sm_dataset_free(SmDataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmDataset, sm_dataset_free)

/* Its windows, for batches. */
SmExampleSource sm_dataset_source(SmDataset *dataset);

/* SHA-256 of the pairs that were sharded. */
const char *sm_dataset_digest(const SmDataset *dataset);

size_t sm_dataset_n_questions(const SmDataset *dataset);
size_t sm_dataset_n_windows(const SmDataset *dataset);

/* Both come from the index, without reading. */
SmWindowRole sm_dataset_window_role(const SmDataset *dataset, size_t index);
int32_t sm_dataset_window_length(const SmDataset *dataset, size_t index);

/* Whether "no answer" is the label of any question. */
bool sm_dataset_has_impossible(const SmDataset *dataset);

/* `tokens` has room for max_length ids. Fails, naming the file, if a shard is damaged. */
bool sm_dataset_read_window(SmDataset *dataset, size_t index, SmWindow *window, int32_t *tokens,
                            GError **error);

/* The id of the window's question, which the caller frees. */
char *sm_dataset_question_id(SmDataset *dataset, size_t window_index, GError **error);

/* The kind that the pairs state, or NULL. */
const SmKind *sm_dataset_kind(const SmDataset *dataset);

/* Questions are numbered in the order of the pairs file: by article, then by paragraph. Each has
 * at least one window, even with an empty context, and windows are numbered in the same order. */
typedef struct {
    size_t n_questions;
    size_t first_window, n_windows;
} SmArticleRange;

size_t sm_dataset_n_articles(const SmDataset *dataset);

/* From the index, without reading. An article may have no questions. */
SmArticleRange sm_dataset_article_range(const SmDataset *dataset, size_t article);

/* The article as it stood in the pairs file, which the caller frees. */
SmArticle *sm_dataset_read_article(SmDataset *dataset, size_t article, GError **error);

bool sm_dataset_read_place(SmDataset *dataset, size_t window_index, SmWindowPlace *place,
                           GError **error);

/* Lengths in tokens, from the index. */
typedef struct {
    size_t first_window;
    int32_t n_windows;
    int32_t question_length; /* after cropping */
    int32_t context_length;
    bool is_cropped;
} SmQuestionShape;

SmQuestionShape sm_dataset_question_shape(const SmDataset *dataset, size_t question);

const SmWindowing *sm_dataset_windowing(const SmDataset *dataset);

/* The entry for a token id, from the vocabulary that the shards carry. */
const char *sm_dataset_token_text(const SmDataset *dataset, int32_t id);

/* Passes on the fingerprints of each context that has questions, in order. A document counts as
 * a context with one question. */
bool sm_dataset_visit_fingerprints(SmDataset *dataset, SmFingerprintsVisitor visit, void *data,
                                   const SmMonitor *monitor, GError **error);

/* Reads every chunk of every shard. */
bool sm_dataset_verify(SmDataset *dataset, GError **error);
