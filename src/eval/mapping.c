#include "eval/mapping.h"

#include "base/search.h"

enum { MAX_MAPPED_SPANS = 20 };

static int compare_heads(const void *a, const void *b) {
    int32_t first = ((const SmMention *)a)->head.start, second = ((const SmMention *)b)->head.start;
    return (first > second) - (first < second);
}

/* Without syntax a mention counts as all head, so that only its very span maps to it. */
static GArray *sort_by_head(const GArray *given) {
    GArray *mentions = g_array_copy((GArray *)given);
    for (guint i = 0; i < mentions->len; i++) {
        SmMention *mention = &g_array_index(mentions, SmMention, i);
        if (!sm_span_is_present(mention->head)) {
            mention->head = mention->span;
            mention->core_end = mention->span.end;
        }
    }
    g_array_sort(mentions, compare_heads);
    return mentions;
}

/* The shortest mention that is the span, or whose head is in the span and whose core holds it. */
static const SmMention *map_span(const GArray *mentions, SmSpan span, bool needs_time) {
    const SmMention *best = NULL;
    guint first = (guint)SM_COUNT_BELOW(mentions, SmMention, head.start, span.start);
    for (guint i = first; i < mentions->len; i++) {
        const SmMention *mention = &g_array_index(mentions, SmMention, i);
        if (mention->head.start >= span.end)
            break;
        SmSpan core = {mention->span.start, mention->core_end};
        bool fits = sm_span_equal(mention->span, span) ||
                    (sm_span_contains(span, mention->head) && sm_span_contains(core, span));
        if (fits && (mention->is_time || !needs_time) &&
            (!best || sm_span_contains(best->span, mention->span)))
            best = mention;
    }
    return best;
}

static bool is_antecedent(const SmItem *item, SmSpan in_document) {
    SmSpan span = sm_paragraph_from_document(item->paragraph, in_document);
    for (guint i = 0; sm_span_is_present(span) && i < item->question->answers->len; i++)
        if (sm_span_equal(span, g_array_index(item->question->answers, SmAnswer, i).span))
            return true;
    return false;
}

static bool judge(const SmItem *item, const SmPrediction *prediction, const GArray *mentions) {
    if (!prediction || !*prediction->answer)
        return false;
    SmSpan anaphor = sm_paragraph_to_document(item->paragraph, item->question->anaphor);
    const SmMention *asked = map_span(mentions, anaphor, false);
    for (guint i = 0; i < MIN(prediction->candidates->len, MAX_MAPPED_SPANS); i++) {
        SmSpan span = sm_paragraph_to_document(
            item->paragraph, g_array_index(prediction->candidates, SmCandidate, i).span);
        const SmMention *mention = map_span(mentions, span, asked && asked->is_time);
        if (mention)
            return is_antecedent(item, mention->span);
    }
    return false;
}

bool *sm_mapping_judge(const SmGold *gold, const SmPredictions *predictions, GError **error) {
    if (!predictions->has_offsets) {
        sm_bad_input(error, "mapping to mentions needs predictions with offsets, which a .jsonl "
                            "file can hold");
        return NULL;
    }
    g_autofree bool *is_right = g_new(bool, gold->n_items);
    for (size_t i = 0; i < gold->n_items;) {
        const SmArticle *article = gold->items[i].article;
        if (!article->document || article->document->mentions->len == 0) {
            sm_bad_input(error, "mapping needs pairs with their documents' mentions; '%s' has none",
                         article->title);
            return NULL;
        }
        g_autoptr(GArray) mentions = sort_by_head(article->document->mentions);
        for (size_t end = sm_gold_article_end(gold, i); i < end; i++) {
            const SmItem *item = &gold->items[i];
            is_right[i] =
                judge(item, sm_predictions_find(predictions, item->question->id), mentions);
        }
    }
    return g_steal_pointer(&is_right);
}
