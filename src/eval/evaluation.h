/* One pass over a dataset: hands out windows, takes their best spans, and scores. */
#pragma once
#include "base/json.h"
#include "base/monitor.h"
#include "data/dataset.h"
#include "eval/gold.h"
#include "infer/decoding_request.h"

typedef struct {
    const SmKind *kind; /* NULL takes the pairs' own, or else squad */
    int32_t max_answer; /* in tokens */
    size_t limit;       /* 0, or about this many questions: a fixed sample of whole documents */
} SmEvaluationOptions;

typedef struct SmEvaluation SmEvaluation;

/* Borrows the dataset. */
SmEvaluation *sm_evaluation_new(SmDataset *dataset, const SmEvaluationOptions *options,
                                const SmMonitor *monitor, GError **error);
void sm_evaluation_free(SmEvaluation *evaluation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmEvaluation, sm_evaluation_free)

/* The windows to run, as indices into the dataset, ascending. */
const size_t *sm_evaluation_windows(const SmEvaluation *evaluation, size_t *n_windows);

/* Appends the decoding request for each of those windows, once and in that order. The first window
 * starts a new pass, so one evaluation can serve a whole run. */
bool sm_evaluation_request(SmEvaluation *evaluation, size_t window_index, GByteArray *requests,
                           GError **error);

/* Takes what the requests gave, in their order. */
void sm_evaluation_merge(SmEvaluation *evaluation, const SmDecodedWindow *decoded);

/* Both at once, from the window's logits: [n_tokens][start, end]. */
bool sm_evaluation_add(SmEvaluation *evaluation, size_t window_index, const float *logits,
                       GError **error);

/* After the last window. Scores are {metric: percentage}, as `score --json` prints them. */
cJSON *sm_evaluation_scores(SmEvaluation *evaluation, GError **error);
bool sm_evaluation_write_predictions(SmEvaluation *evaluation, const char *path, GError **error);

/* Both belong to the evaluation; the predictions last until the next pass. */
const SmGold *sm_evaluation_gold(const SmEvaluation *evaluation);
const SmPredictions *sm_evaluation_predictions(const SmEvaluation *evaluation);
