/* A system's answers, and their two file formats (docs/formats.md). */
#pragma once
#include "text/text.h"

typedef struct {
    char *text;
    SmSpan span; /* in the question's context */
    double score;
} SmCandidate;

typedef struct {
    char *id;
    char *answer;           /* "" stands for no answer; any other is the first candidate's text */
    GArray *candidates;     /* of SmCandidate, best first; empty where only the text is known */
    double no_answer_score; /* NAN where "no answer" was not a choice */
} SmPrediction;

typedef struct {
    GPtrArray *list;   /* of SmPrediction, in order of adding */
    GHashTable *by_id; /* the same ones */
    bool has_offsets;  /* every answer comes with its place */
} SmPredictions;

SmPredictions *sm_predictions_new(void);
void sm_predictions_free(SmPredictions *predictions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmPredictions, sm_predictions_free)

/* Strings are copied. The id must be new. */
SmPrediction *sm_predictions_add(SmPredictions *predictions, const char *id, const char *answer);
void sm_prediction_add_candidate(SmPrediction *prediction, const char *text, SmSpan span,
                                 double score);

/* Adds a prediction of one span with score 0, or of no answer if the span is absent or empty. */
void sm_predictions_add_span(SmPredictions *predictions, const char *id, const SmText *context,
                             SmSpan span);

/* NULL if the question was not answered. */
const SmPrediction *sm_predictions_find(const SmPredictions *predictions, const char *id);

/* The answer's place in the context; absent for no answer, for text alone, and for NULL. */
SmSpan sm_prediction_span(const SmPrediction *prediction);

/* A name that ends in .jsonl has a line per question; any other is SQuAD's {"id": "text"}, or
 * for reading also a list of what the lines hold. */
SmPredictions *sm_predictions_read(const char *path, GError **error);
bool sm_predictions_write(const SmPredictions *predictions, const char *path, GError **error);

/* What to tell a user whose name for the file promises another format, or NULL. The caller frees
 * it. */
char *sm_predictions_name_warning(const char *path);
