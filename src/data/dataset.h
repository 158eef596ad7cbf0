/* A shard folder opened for reading, seen as a numbered list of windows. Only an index is held in
 * memory; tokens are read, and checked, on demand. One thread at a time. */
#pragma once
#include "data/tokenizer.h"
#include "data/window.h"

typedef struct SmDataset SmDataset;

/* `path` is a shard folder or a pairs file. Pairs are sharded into `shard_folder`, unless it
 * already holds shards of the same bytes and tokenizer; sharding heeds sm_stop_check. Shards made
 * with another tokenizer are refused. */
SmDataset *sm_dataset_open(const char *path, const char *shard_folder, const SmTokenizer *tokenizer,
                           const SmWindowing *windowing, GError **error);
void sm_dataset_free(SmDataset *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmDataset, sm_dataset_free)

/* SHA-256 of the pairs that were sharded. */
const char *sm_dataset_digest(const SmDataset *dataset);

size_t sm_dataset_n_questions(const SmDataset *dataset);
size_t sm_dataset_n_windows(const SmDataset *dataset);

typedef enum {
    SM_WINDOW_FIRST_ANSWER, /* holds the whole of its question's first answer */
    SM_WINDOW_OTHER_ANSWER, /* holds only later answers */
    SM_WINDOW_NO_ANSWER,    /* the answer is in another window */
    SM_WINDOW_IMPOSSIBLE,   /* "no answer" is the right answer */
    SM_WINDOW_UNUSABLE,     /* no window holds an answer, so training skips the question */
} SmWindowRole;

/* Both come from the index, without reading. */
SmWindowRole sm_dataset_window_role(const SmDataset *dataset, size_t index);
int32_t sm_dataset_window_length(const SmDataset *dataset, size_t index);

/* `tokens` has room for max_length ids. Fails, naming the file, if a shard is damaged. */
bool sm_dataset_read_window(SmDataset *dataset, size_t index, SmWindow *window, int32_t *tokens,
                            GError **error);

/* The id of the window's question, which the caller frees. */
char *sm_dataset_question_id(SmDataset *dataset, size_t window_index, GError **error);
