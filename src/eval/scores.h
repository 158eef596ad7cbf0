/* Scores predictions against gold answers, question by question. docs/tasks.md defines the
 * metrics. */
#pragma once
#include "eval/coref/links.h"

/* The metrics that are means over questions. */
typedef enum {
    SM_METRIC_STRICT,
    SM_METRIC_LENIENT,
    SM_METRIC_STRICT_MAPPED,
    SM_METRIC_LINKED,
    SM_METRIC_EXACT_MATCH,
    SM_METRIC_F1,
    SM_METRIC_CHARACTER_F1,
    SM_METRIC_HAS_ANSWER_EXACT_MATCH,
    SM_METRIC_HAS_ANSWER_F1,
    SM_METRIC_NO_ANSWER,
    SM_METRIC_LEFT_EDGE,
    SM_METRIC_RIGHT_EDGE,
    SM_METRIC_EMPTY,
    SM_N_METRICS,
} SmMetric;

const char *sm_metric_name(SmMetric metric);

typedef struct {
    const SmGold *gold;
    /* For each of its items, from 0 to 1; NAN where the question does not count for the metric. */
    double (*values)[SM_N_METRICS];
    SmCorefLink *links; /* for each item, or NULL without cluster metrics */
    size_t n_missing;   /* questions without a prediction */
    size_t n_unknown;   /* predictions without a question */
    size_t n_recoded;   /* answers that lose by how their accents are encoded */
    GError *shortfall;  /* why some of the kind's metrics are left out, or NULL */
} SmScores;

/* Borrows `gold`. Fails, naming the question, if a span does not read as its text says. */
SmScores *sm_scores_new(const SmGold *gold, const SmPredictions *predictions, GError **error);
void sm_scores_free(SmScores *scores);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmScores, sm_scores_free)

/* The same from a file, which the error names. Also fails if it answers none of the questions.
 * Unless `kept` is NULL, the caller gets the predictions too. */
SmScores *sm_scores_load(const SmGold *gold, const char *gold_path, const char *path,
                         SmPredictions **kept, GError **error);

/* Warns of missing, surplus and recoded predictions. `path` may be NULL. */
void sm_scores_warn(const SmScores *scores, const char *path);

/* Whether a question without a prediction leaves the denominator, as the official SQuAD 2.0 program
 * has it. Everywhere else it counts as wrong. */
bool sm_scores_omit_missing(const SmGold *gold);

/* In both, `subset` holds ascending indices of items as size_t, or is NULL for all of them. */

/* Adds each metric to the object, as a percentage. */
void sm_scores_report(const SmScores *scores, const GArray *subset, cJSON *report);

/* An SmClusterCounts for each document that is asked about, in order. Needs `links`. */
GArray *sm_scores_document_counts(const SmScores *scores, const GArray *subset);

/* The report on all items in one call. */
cJSON *sm_score(const SmGold *gold, const SmPredictions *predictions, GError **error);
