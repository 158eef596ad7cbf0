/* Dropout masks: a 32-bit hash of the row's key, the site and the column. */
#pragma once
#include "kernels/isa/vector.h"
#include "kernels/kernels.h"

#define COLUMN_STRIDE 0x9e3779b9u

/* Walks along one row. */
typedef struct {
    Bits counters;
    int32_t threshold;
} Mask;

INLINE float kept_scale(SmDropout dropout) {
    return 1 / (1 - dropout.rate);
}

INLINE Mask mask_of_row(SmDropout dropout, size_t row) {
    uint32_t key = dropout.rate > 0 ? dropout.row_keys[row] + dropout.site * 0x632be5abu : 0;
    key = (key ^ key >> 16) * 0x85ebca6bu;
    key = (key ^ key >> 13) * 0xc2b2ae35u;
    return (Mask){.counters = (key ^ key >> 16) + lane_numbers() * COLUMN_STRIDE,
                  .threshold = (int32_t)((double)dropout.rate * 0x1p32 - 0x1p31)};
}

/* Set in the lanes that are kept. Only the hash's high bits decide, so it needs no last shift. */
INLINE Ints mask_next(Mask *mask) {
    Bits x = mask->counters;
    mask->counters += (uint32_t)(LANES * COLUMN_STRIDE);
    x = (x ^ x >> 16) * 0x7feb352du;
    x = (x ^ x >> 15) * 0x846ca68bu;
    return (Ints)x >= mask->threshold;
}

static void dropout_rows(float *x, size_t n_rows, size_t width, SmDropout dropout) {
    float scale = kept_scale(dropout);
    for (size_t row = 0; row < n_rows; row++, x += width) {
        Mask mask = mask_of_row(dropout, row);
        for (size_t i = 0; i < width; i += LANES)
            store_some(x + i, where(mask_next(&mask), load_some(x + i, width - i) * scale),
                       width - i);
    }
}
