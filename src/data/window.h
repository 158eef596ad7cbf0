/* A window is what the model sees: [CLS] question [SEP] a stretch of the context [SEP]. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* Counted in word pieces. */
typedef struct {
    int32_t max_length;   /* of a whole window */
    int32_t window_step;  /* from one window's first context piece to the next one's */
    int32_t max_question; /* a longer question is cropped around its mark */
} SmWindowing;

/* Refuses settings that leave no room for context, giving the numbers. */
bool sm_windowing_check(const SmWindowing *windowing, GError **error);

enum { SM_MAX_GOLD_SPANS = 16 };

/* Positions in a window; both ends are included. */
typedef struct {
    int32_t first, last;
} SmTokenSpan;

typedef struct {
    int32_t n_tokens;
    int32_t context_start; /* position of the first context piece, where segment 1 begins */
    int32_t n_gold;
    /* The distinct answers that lie wholly in this window, in the question's order. */
    SmTokenSpan gold[SM_MAX_GOLD_SPANS];
    bool has_first_answer; /* gold[0] is the question's first answer */
} SmWindow;
