#include "data/passages.h"

#include "base/arithmetic.h"
#include "base/random.h"
#include "data/passage_labels.h"

typedef struct {
    size_t article;
    SmRange segments;
    int32_t n_tokens;
} Entry;

struct SmPassages {
    SmDataset *dataset;
    const SmTokenizer *tokenizer;
    SmLayers layers;
    GArray *entries;
};

static SmArticle *read_document(SmDataset *dataset, size_t index, GError **error) {
    g_autoptr(SmArticle) article = sm_dataset_read_article(dataset, index, error);
    if (!article || (sm_kind_is_document(article->kind) && article->document))
        return g_steal_pointer(&article);
    sm_bad_input(
        error, "article %zu holds questions, not a document; use `spanmix convert --kind document`",
        index + 1);
    return NULL;
}

static SmSegments *segments_of(const SmPassages *passages, const SmArticle *article) {
    return sm_segments_new(article->document, passages->tokenizer,
                           sm_dataset_windowing(passages->dataset)->max_length);
}

/* Whole segments, until they reach an even share of what is left. */
static void index_article(SmPassages *passages, size_t article, const SmSegments *segments,
                          int32_t max_tokens) {
    for (int32_t next = 0; next < (int32_t)segments->segments->len;) {
        int32_t start = sm_segment_at(segments, (size_t)next).tokens.start;
        size_t n_left = segments->tokens->len - (size_t)start;
        int32_t share = (int32_t)sm_divide_up(n_left, sm_divide_up(n_left, (size_t)max_tokens));
        Entry entry = {article, {next, next}, .n_tokens = 0};
        while (entry.n_tokens < share &&
               sm_segment_at(segments, (size_t)next).tokens.end - start <= max_tokens)
            entry.n_tokens = sm_segment_at(segments, (size_t)next++).tokens.end - start;
        entry.segments.end = next;
        g_array_append_val(passages->entries, entry);
    }
}

SmPassages *sm_passages_new(SmDataset *dataset, const SmTokenizer *tokenizer, int32_t max_tokens,
                            const SmMonitor *monitor, GError **error) {
    g_assert(max_tokens >= sm_dataset_windowing(dataset)->max_length);
    g_autoptr(SmPassages) passages = g_new(SmPassages, 1);
    *passages =
        (SmPassages){dataset, tokenizer, .entries = g_array_new(FALSE, FALSE, sizeof(Entry))};
    for (size_t i = 0; i < sm_dataset_n_articles(dataset); i++) {
        g_autoptr(SmArticle) article =
            sm_monitor_check(monitor, error) ? read_document(dataset, i, error) : NULL;
        if (!article)
            return NULL;
        g_autoptr(SmSegments) segments = segments_of(passages, article);
        index_article(passages, i, segments, max_tokens);
        passages->layers |= article->document->layers;
    }
    return g_steal_pointer(&passages);
}

void sm_passages_free(SmPassages *passages) {
    if (!passages)
        return;
    g_array_unref(passages->entries);
    g_free(passages);
}

size_t sm_passages_count(const SmPassages *passages) {
    return passages->entries->len;
}

SmLayers sm_passages_layers(const SmPassages *passages) {
    return passages->layers;
}

static Entry entry_at(const SmPassages *passages, size_t index) {
    g_assert(index < passages->entries->len);
    return g_array_index(passages->entries, Entry, index);
}

static int32_t length_of(const void *self, size_t index) {
    return entry_at(self, index).n_tokens;
}

static bool read_passage(void *self, size_t index, SmPassage *passage, int32_t *tokens,
                         SmPassageRow *rows, GError **error) {
    const SmPassages *passages = self;
    Entry entry = entry_at(passages, index);
    g_autoptr(SmArticle) article = read_document(passages->dataset, entry.article, error);
    if (!article)
        return false;
    g_autoptr(SmSegments) segments = segments_of(passages, article);
    *passage = sm_passage_fill(article->document, segments, entry.segments, tokens, rows);
    return true;
}

SmExampleSource sm_passages_source(SmPassages *passages) {
    static const SmExampleSourceType type = {.length = length_of, .read_passage = read_passage};
    return (SmExampleSource){&type, passages};
}

char *sm_passages_title(SmPassages *passages, size_t index, GError **error) {
    g_autoptr(SmArticle) article =
        read_document(passages->dataset, entry_at(passages, index).article, error);
    return article ? g_strdup(article->title ? article->title : "") : NULL;
}

/* The sample depends on the dataset alone, so that runs with different seeds can be compared. */
GPtrArray *sm_dataset_read_documents(SmDataset *dataset, size_t limit, const SmMonitor *monitor,
                                     GError **error) {
    g_autoptr(GPtrArray) articles = g_ptr_array_new_with_free_func((GDestroyNotify)sm_article_free);
    size_t n = sm_dataset_n_articles(dataset);
    for (size_t i = 0; i < n; i++) {
        if (limit && sm_random_permute(sm_random_named(0, "evaluation sample"), i, n) >= limit)
            continue;
        SmArticle *article =
            sm_monitor_check(monitor, error) ? read_document(dataset, i, error) : NULL;
        if (!article)
            return NULL;
        g_ptr_array_add(articles, article);
    }
    return g_steal_pointer(&articles);
}
