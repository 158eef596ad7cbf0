/* Turns a question's logits, window by window, into its best spans. docs/tasks.md gives the
 * rules. */
#pragma once
#include "infer/predictions.h"
#include "model/source.h"

enum { SM_N_BEST = 20 };

typedef struct {
    SmSpan span;
    double score;
} SmScoredSpan;

/* Highest score first; of equal ones the earlier, then the shorter. No span is there twice. */
typedef struct {
    SmScoredSpan spans[SM_N_BEST];
    int n_spans;
} SmRanking;

/* Declare it with g_auto(SmDecoder) and these three settings; the rest starts as zeros. */
typedef struct {
    SmDecoding decoding;
    int32_t max_answer; /* in tokens */
    bool may_abstain;   /* [CLS] competes as "no answer" */

    const SmQuestion *question;
    SmText context;
    int32_t anaphor_start; /* which a bridging antecedent precedes */
    SmRanking best;
    double no_answer_score;
} SmDecoder;

void sm_decoder_clear(SmDecoder *decoder);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SmDecoder, sm_decoder_clear)

/* Forgets the question before. Both arguments must outlive the decoder. */
void sm_decoder_begin(SmDecoder *decoder, const char *context, const SmQuestion *question);

/* logits: [place->n_tokens][start, end], of any value. NaN ranks last. */
void sm_decoder_add(SmDecoder *decoder, const SmWindowPlace *place, const float *logits);

/* The same for a window that another decoder has ranked. */
void sm_decoder_merge(SmDecoder *decoder, const SmRanking *best, double no_answer_score);

/* Adds the question's prediction, which is "no answer" if no span is allowed. */
void sm_decoder_finish(const SmDecoder *decoder, SmPredictions *predictions);

/* Those of the three calls above that are due at this one of the question's windows. */
void sm_decoder_take_window(SmDecoder *decoder, const char *context, const SmQuestion *question,
                            const SmWindowPlace *place, const float *logits,
                            SmPredictions *predictions);

/* logits: [n_tokens][start, end]. */
bool sm_are_finite(const float *values, size_t n);
