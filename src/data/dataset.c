/* Finds articles, questions and windows by their numbers, and reads them. */
#include "data/dataset_parts.h"

#include <stddef.h>
#include <string.h>

static SmShardStart start_of(const SmDataset *dataset, size_t shard) {
    return g_array_index(dataset->starts, SmShardStart, shard);
}

static SmShardStart totals(const SmDataset *dataset) {
    return start_of(dataset, dataset->shards->len);
}

const char *sm_dataset_digest(const SmDataset *dataset) {
    return dataset->origin.values[SM_ORIGIN_SOURCE];
}

const SmKind *sm_dataset_kind(const SmDataset *dataset) {
    return dataset->kind;
}

const SmWindowing *sm_dataset_windowing(const SmDataset *dataset) {
    return &dataset->windowing;
}

const char *sm_dataset_token_text(const SmDataset *dataset, int32_t id) {
    g_assert(id >= 0 && (guint)id < dataset->entries->len);
    return dataset->entries->pdata[id];
}

size_t sm_dataset_n_articles(const SmDataset *dataset) {
    return totals(dataset).article;
}

size_t sm_dataset_n_questions(const SmDataset *dataset) {
    return totals(dataset).question;
}

size_t sm_dataset_n_windows(const SmDataset *dataset) {
    return totals(dataset).window;
}

/* Of n rows whose keys never fall, the last whose key is at most `value`. The first one's is 0. */
#define DEFINE_SEARCH(name, Key)                                                                   \
    static size_t name(const Key *first_key, size_t row_bytes, size_t n, size_t value) {           \
        size_t low = 0;                                                                            \
        for (size_t half; (half = n / 2) > 0; n -= half)                                           \
            if ((size_t)first_key[(low + half) * (row_bytes / sizeof(Key))] <= value)              \
                low += half;                                                                       \
        return low;                                                                                \
    }
DEFINE_SEARCH(search_sizes, size_t)
DEFINE_SEARCH(search_rows, int32_t)

/* A shard, and the number within it of an article, a question or a window. */
typedef struct {
    SmShard *shard;
    SmShardStart start;
    size_t row;
} Location;

/* `field` is the offset in SmShardStart of the numbering that `number` belongs to. */
static Location locate(const SmDataset *dataset, size_t field, size_t number) {
    const size_t *keys = (const size_t *)(dataset->starts->data + field);
    size_t stride = sizeof(SmShardStart) / sizeof *keys;
    g_assert(number < keys[dataset->shards->len * stride]);
    size_t i = search_sizes(keys, sizeof(SmShardStart), dataset->shards->len, number);
    return (Location){dataset->shards->pdata[i], start_of(dataset, i), number - keys[i * stride]};
}

typedef struct {
    SmShard *shard;
    const SmShardQuestion *question;
    SmWindowShape shape;
} Window;

static Window find_window(const SmDataset *dataset, size_t index) {
    Location at = locate(dataset, offsetof(SmShardStart, window), index);
    const SmShardQuestion *question = at.shard->questions;
    question +=
        search_rows(&question->first_window, sizeof *question, at.shard->n_questions, at.row);
    return (Window){
        at.shard, question,
        sm_shard_window_shape(at.shard, question, (int32_t)at.row - question->first_window)};
}

SmWindowRole sm_dataset_window_role(const SmDataset *dataset, size_t index) {
    Location at = locate(dataset, offsetof(SmShardStart, window), index);
    return at.shard->roles[at.row];
}

bool sm_dataset_has_impossible(const SmDataset *dataset) {
    for (size_t i = 0; i < sm_dataset_n_windows(dataset); i++)
        if (sm_dataset_window_role(dataset, i) == SM_WINDOW_IMPOSSIBLE)
            return true;
    return false;
}

int32_t sm_dataset_window_length(const SmDataset *dataset, size_t index) {
    return find_window(dataset, index).shape.n_tokens;
}

SmQuestionShape sm_dataset_question_shape(const SmDataset *dataset, size_t question) {
    Location at = locate(dataset, offsetof(SmShardStart, question), question);
    const SmShardQuestion *row = at.shard->questions + at.row;
    return (SmQuestionShape){.first_window = at.start.window + (size_t)row->first_window,
                             .n_windows = row[1].first_window - row->first_window,
                             .question_length = row->n_tokens,
                             .context_length = row->n_context_tokens,
                             .is_cropped = at.shard->is_cropped[at.row]};
}

SmArticleRange sm_dataset_article_range(const SmDataset *dataset, size_t article) {
    Location at = locate(dataset, offsetof(SmShardStart, article), article);
    const int32_t *questions = at.shard->article_questions + at.row;
    int32_t first_window = at.shard->questions[questions[0]].first_window;
    int32_t end_window = at.shard->questions[questions[1]].first_window;
    return (SmArticleRange){.n_questions = (size_t)(questions[1] - questions[0]),
                            .first_window = at.start.window + (size_t)first_window,
                            .n_windows = (size_t)(end_window - first_window)};
}

SmArticle *sm_dataset_read_article(SmDataset *dataset, size_t article, GError **error) {
    Location at = locate(dataset, offsetof(SmShardStart, article), article);
    return sm_shard_read_article(at.shard, at.row, error);
}

/* The model indexes its embeddings with these. */
static bool read_ids(const SmDataset *dataset, SmShard *shard, SmColumnId column, int32_t start,
                     int32_t n, int32_t *ids, GError **error) {
    if (!sm_shard_read(shard, column, (size_t)start, (size_t)n, ids, error))
        return false;
    for (int32_t i = 0; i < n; i++)
        if ((guint)ids[i] >= dataset->entries->len)
            return sm_shard_fail(shard, column, error);
    return true;
}

static int32_t position_of(const SmWindowShape *shape, int32_t context_token) {
    return shape->context_start +
           sm_offset_past_marks(shape->mark, context_token - shape->context.start);
}

bool sm_dataset_read_window(SmDataset *dataset, size_t index, SmWindow *window, int32_t *tokens,
                            GError **error) {
    Window found = find_window(dataset, index);
    const SmShardQuestion *question = found.question;
    *window = sm_window_begin(&found.shape, &dataset->pair, tokens);
    for (int32_t i = question->first_answer; i < question[1].first_answer; i++) {
        SmRange answer = found.shard->answers[i];
        if (answer.start < found.shape.context.start || answer.end > found.shape.context.end)
            continue;
        window->has_first_answer |= i == question->first_answer;
        sm_window_add_gold(window, (SmTokenSpan){position_of(&found.shape, answer.start),
                                                 position_of(&found.shape, answer.end - 1)});
    }
    if (!read_ids(dataset, found.shard, SM_COLUMN_QUESTION_TOKEN, question->first_token,
                  question->n_tokens, tokens + 1, error) ||
        !read_ids(dataset, found.shard, SM_COLUMN_PIECE_ID,
                  question->first_context_token + found.shape.context.start,
                  found.shape.context.end - found.shape.context.start,
                  tokens + found.shape.context_start, error))
        return false;
    sm_window_add_marks(&found.shape, dataset->marks, tokens);
    return true;
}

/* The tags of each token's word; all 0 where the pairs have none. A question has only lemmas. */
static bool read_tags(void *self, size_t index, SmTags *tags, GError **error) {
    Window found = find_window(self, index);
    const SmShardQuestion *question = found.question;
    memset(tags, 0, (size_t)found.shape.n_tokens * sizeof *tags);
    return !found.shard->has_tags ||
           (sm_shard_read_tags(found.shard, SM_COLUMN_QUESTION_TAGS, question->first_token,
                               question->n_tokens, tags + 1, error) &&
            sm_shard_read_tags(found.shard, SM_COLUMN_PIECE_TAGS,
                               question->first_context_token + found.shape.context.start,
                               found.shape.context.end - found.shape.context.start,
                               tags + found.shape.context_start, error));
}

/* Fills dataset->tokens with n of a shard's tokens. */
static bool read_context_tokens(SmDataset *dataset, SmShard *shard, int32_t start, int32_t n,
                                GError **error) {
    size_t first = (size_t)start, count = (size_t)n;
    g_autofree int32_t *ids = g_new(int32_t, count);
    g_autofree int32_t *starts = g_new(int32_t, count);
    g_autofree int32_t *ends = g_new(int32_t, count);
    g_autofree uint8_t *starts_word = g_new(uint8_t, count);
    if (!read_ids(dataset, shard, SM_COLUMN_PIECE_ID, start, n, ids, error) ||
        !sm_shard_read(shard, SM_COLUMN_PIECE_START_CHAR, first, count, starts, error) ||
        !sm_shard_read(shard, SM_COLUMN_PIECE_END_CHAR, first, count, ends, error) ||
        !sm_shard_read(shard, SM_COLUMN_PIECE_STARTS_WORD, first, count, starts_word, error))
        return false;
    g_array_set_size(dataset->context_tokens, (guint)n);
    for (size_t i = 0; i < count; i++)
        g_array_index(dataset->context_tokens, SmToken, i) =
            (SmToken){ids[i], starts[i], ends[i], starts_word[i]};
    return true;
}

bool sm_dataset_read_place(SmDataset *dataset, size_t window_index, SmWindowPlace *place,
                           GError **error) {
    Window found = find_window(dataset, window_index);
    int32_t n_context_tokens = found.shape.context.end - found.shape.context.start;
    bool has_next = found.shape.context.end < found.shape.slide.n_context_tokens;
    if (!read_context_tokens(dataset, found.shard,
                             found.question->first_context_token + found.shape.context.start,
                             n_context_tokens + has_next, error))
        return false;
    *place = sm_window_place(&found.shape, (const SmToken *)dataset->context_tokens->data);
    return true;
}

char *sm_dataset_question_id(SmDataset *dataset, size_t window_index, GError **error) {
    Window found = find_window(dataset, window_index);
    size_t question = (size_t)(found.question - found.shard->questions);
    size_t row = search_rows(found.shard->article_questions, sizeof(int32_t),
                             found.shard->n_articles, question);
    g_autoptr(SmArticle) article = sm_shard_read_article(found.shard, row, error);
    if (!article)
        return NULL;
    size_t number = question - (size_t)found.shard->article_questions[row];
    for (SmParagraph **paragraph = (SmParagraph **)article->paragraphs->pdata;; paragraph++) {
        GPtrArray *questions = (*paragraph)->questions;
        if (number < questions->len)
            return g_strdup(((const SmQuestion *)questions->pdata[number])->id);
        number -= questions->len;
    }
}

bool sm_dataset_visit_fingerprints(SmDataset *dataset, SmFingerprintsVisitor visit, void *data,
                                   const SmMonitor *monitor, GError **error) {
    for (guint i = 0; i < dataset->shards->len; i++)
        if (!sm_monitor_check(monitor, error) ||
            !sm_shard_visit_fingerprints(dataset->shards->pdata[i], start_of(dataset, i).article,
                                         sm_kind_is_document(dataset->kind), visit, data, error))
            return false;
    return true;
}

bool sm_dataset_verify(SmDataset *dataset, GError **error) {
    for (guint i = 0; i < dataset->shards->len; i++)
        if (!sm_shard_verify(dataset->shards->pdata[i], error))
            return false;
    return true;
}

static int32_t length_of(const void *self, size_t index) {
    return sm_dataset_window_length(self, index);
}

static bool read_window(void *self, size_t index, SmWindow *window, int32_t *tokens,
                        GError **error) {
    return sm_dataset_read_window(self, index, window, tokens, error);
}

static bool read_place(void *self, size_t index, SmWindowPlace *place, GError **error) {
    return sm_dataset_read_place(self, index, place, error);
}

static const char *token_text(const void *self, int32_t id) {
    return sm_dataset_token_text(self, id);
}

SmExampleSource sm_dataset_source(SmDataset *dataset) {
    static const SmExampleSourceType type = {.length = length_of,
                                             .read = read_window,
                                             .read_tags = read_tags,
                                             .read_place = read_place,
                                             .token_text = token_text};
    return (SmExampleSource){&type, dataset};
}
