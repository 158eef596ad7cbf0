#include "eval/evaluation.h"

#include "base/random.h"
#include "eval/scores.h"

struct SmEvaluation {
    SmDataset *dataset;
    SmGold *gold;
    GArray *windows; /* of size_t */
    size_t n_requested, n_begun_questions, n_added;
    SmDecoder requester, decoder; /* the first runs ahead of the second */
    SmPredictions *predictions;
};

/* The sample depends on the dataset alone, so that runs with different seeds can be compared. */
static bool *choose_articles(const SmDataset *dataset, size_t limit) {
    size_t n_articles = sm_dataset_n_articles(dataset), n_chosen = 0;
    bool *is_chosen = g_new0(bool, n_articles);
    uint64_t key = sm_random_named(0, "evaluation sample");
    for (size_t i = 0; i < n_articles && (limit == 0 || n_chosen < limit); i++) {
        size_t article = sm_random_permute(key, i, n_articles);
        is_chosen[article] = true;
        n_chosen += sm_dataset_article_range(dataset, article).n_questions;
    }
    return is_chosen;
}

SmEvaluation *sm_evaluation_new(SmDataset *dataset, const SmEvaluationOptions *options,
                                const SmMonitor *monitor, GError **error) {
    g_autoptr(SmEvaluation) evaluation = g_new0(SmEvaluation, 1);
    evaluation->dataset = dataset;
    evaluation->windows = g_array_new(FALSE, FALSE, sizeof(size_t));
    evaluation->predictions = sm_predictions_new();

    g_autofree bool *is_chosen = choose_articles(dataset, options->limit);
    g_autoptr(GPtrArray) articles = g_ptr_array_new_with_free_func((GDestroyNotify)sm_article_free);
    for (size_t i = 0; i < sm_dataset_n_articles(dataset); i++) {
        if (!is_chosen[i])
            continue;
        SmArticle *article =
            sm_monitor_check(monitor, error) ? sm_dataset_read_article(dataset, i, error) : NULL;
        if (!article)
            return NULL;
        g_ptr_array_add(articles, article);
        SmArticleRange range = sm_dataset_article_range(dataset, i);
        for (size_t w = range.first_window; w < range.first_window + range.n_windows; w++)
            g_array_append_val(evaluation->windows, w);
    }
    evaluation->gold = sm_gold_new(articles, options->kind, error);
    if (!evaluation->gold)
        return NULL;
    /* The whole dataset decides, whatever the sample holds. */
    evaluation->gold->has_impossible =
        sm_kind_can_abstain(evaluation->gold->kind) && sm_dataset_has_impossible(dataset);
    evaluation->decoder = evaluation->requester =
        (SmDecoder){.decoding = evaluation->gold->kind->decoding,
                    .max_answer = options->max_answer,
                    .may_abstain = evaluation->gold->has_impossible};
    return g_steal_pointer(&evaluation);
}

void sm_evaluation_free(SmEvaluation *evaluation) {
    if (!evaluation)
        return;
    sm_predictions_free(evaluation->predictions);
    sm_decoder_clear(&evaluation->requester);
    sm_decoder_clear(&evaluation->decoder);
    g_array_unref(evaluation->windows);
    sm_gold_free(evaluation->gold);
    g_free(evaluation);
}

const size_t *sm_evaluation_windows(const SmEvaluation *evaluation, size_t *n_windows) {
    *n_windows = evaluation->windows->len;
    return &g_array_index(evaluation->windows, size_t, 0);
}

static void begin_question(const SmEvaluation *evaluation, SmDecoder *decoder, size_t index) {
    const SmItem *item = &evaluation->gold->items[index];
    sm_decoder_begin(decoder, item->paragraph->context, item->question);
}

bool sm_evaluation_request(SmEvaluation *evaluation, size_t window_index, GByteArray *requests,
                           GError **error) {
    if (window_index == g_array_index(evaluation->windows, size_t, 0)) {
        sm_predictions_free(evaluation->predictions);
        evaluation->predictions = sm_predictions_new();
        evaluation->n_requested = evaluation->n_begun_questions = evaluation->n_added = 0;
    }
    g_assert(evaluation->n_requested < evaluation->windows->len &&
             window_index == g_array_index(evaluation->windows, size_t, evaluation->n_requested));
    SmWindowPlace place;
    if (!sm_dataset_read_place(evaluation->dataset, window_index, &place, error))
        return false;
    if (place.ordinal == 0)
        begin_question(evaluation, &evaluation->requester, evaluation->n_begun_questions++);
    sm_decoding_request_append(requests, &evaluation->requester, &place);
    evaluation->n_requested++;
    return true;
}

void sm_evaluation_merge(SmEvaluation *evaluation, const SmDecodedWindow *decoded) {
    if (decoded->ordinal == 0)
        begin_question(evaluation, &evaluation->decoder, evaluation->predictions->list->len);
    sm_decoder_merge(&evaluation->decoder, &decoded->best, decoded->no_answer_score);
    if (decoded->ordinal == decoded->n_windows - 1)
        sm_decoder_finish(&evaluation->decoder, evaluation->predictions);
    evaluation->n_added++;
}

bool sm_evaluation_add(SmEvaluation *evaluation, size_t window_index, const float *logits,
                       GError **error) {
    g_autoptr(GByteArray) request = g_byte_array_new();
    if (!sm_evaluation_request(evaluation, window_index, request, error))
        return false;
    SmDecodedWindow decoded;
    sm_decoding_request_serve(request->data, logits, &decoded);
    sm_evaluation_merge(evaluation, &decoded);
    return true;
}

const SmGold *sm_evaluation_gold(const SmEvaluation *evaluation) {
    return evaluation->gold;
}

const SmPredictions *sm_evaluation_predictions(const SmEvaluation *evaluation) {
    g_assert(evaluation->n_added == evaluation->windows->len);
    return evaluation->predictions;
}

cJSON *sm_evaluation_scores(SmEvaluation *evaluation, GError **error) {
    return sm_score(evaluation->gold, sm_evaluation_predictions(evaluation), error);
}

bool sm_evaluation_write_predictions(SmEvaluation *evaluation, const char *path, GError **error) {
    return sm_predictions_write(sm_evaluation_predictions(evaluation), path, error);
}
