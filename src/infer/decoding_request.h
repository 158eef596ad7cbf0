/* All that decoding one window needs, as plain bytes, so that the rank which computes the window's
 * logits can also rank its spans. */
#pragma once
#include "infer/decoder.h"

/* Plain data too. The spans are in the whole context. */
typedef struct {
    int32_t ordinal, n_windows; /* as in SmWindowPlace */
    bool logits_are_finite;
    SmRanking best;
    double no_answer_score;
} SmDecodedWindow;

/* Appends the request for a window of the question that the decoder has begun. */
void sm_decoding_request_append(GByteArray *requests, const SmDecoder *decoder,
                                const SmWindowPlace *place);

/* Serves the request at `bytes`, which can be done once, and returns the next. */
uint8_t *sm_decoding_request_serve(uint8_t *bytes, const float *logits, SmDecodedWindow *decoded);
