/* What comes before and after the multiplication of a block. Each row's result follows from that
 * row alone. */
#pragma once
#include "kernels/isa/gelu.h"
#include "kernels/kernels.h"

#include <math.h>

typedef uint8_t Bytes __attribute__((vector_size(LANES)));

/* From 0 to 255 each. */
INLINE Bytes narrow_to_bytes(Ints v) {
#if defined(__AVX2__) && !defined(__AVX512F__) /* where GCC would go lane by lane */
    __m128i halves = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)v),
                                     _mm256_extracti128_si256((__m256i)v, 1));
    return (Bytes)_mm_cvtsi128_si64(_mm_packus_epi16(halves, halves));
#else
    return __builtin_convertvector(v, Bytes);
#endif
}

static SmRowScale quantize_row(uint8_t *to, const float *x, size_t n) {
    const float rounder = 0x1.8p23f; /* adding it leaves the nearest integer in the low bits */
    Vector above = {0}, below = {0}, probe = {0};
#pragma GCC unroll 2
    for (size_t i = 0; i < n; i += LANES) {
        Vector v = load_some(x + i, n - i);
        above = larger(above, v);
        below = larger(below, -v);
        probe = (Vector)((Bits)probe | (Bits)(v * 0)); /* NaN unless all are finite */
    }
    float depth = lane_max(below), range = fmaxf(lane_max(above) + depth, 1e-30f);
    if (isnan(lane_sum(probe)) || isinf(range)) {
        memset(to, 0, n);
        return (SmRowScale){NAN, 0};
    }
    /* One step is spare, so that no value rounds past 255 when the zero rounds up. */
    float gain = 254 / range, zero = ceilf(depth * gain);
#pragma GCC unroll 2
    for (size_t i = 0; i < n; i += LANES) {
        Vector shifted = load_some(x + i, n - i) * gain + (zero + rounder);
        Bytes bytes = narrow_to_bytes((Ints)shifted - (Ints)splat(rounder));
        if (__builtin_expect(n - i >= LANES, 1))
            memcpy(to + i, &bytes, LANES);
        else
            memcpy(to + i, &bytes, n - i);
    }
    return (SmRowScale){1 / gain, (int32_t)zero};
}

INLINE void finish_rows(SmBlockSums block, bool is_quantized, bool applies_gelu) {
    size_t n = block.n_columns;
    for (size_t row = 0; row < block.n_rows; row++) {
        const float *sums = (const float *)block.sums + row * n;
        SmRowScale scale = is_quantized ? block.row_scales[row] : (SmRowScale){0};
        size_t at = row * block.y_stride;
        sm_fetch_row(sm_values_from(block.y, at + SM_ROWS_AHEAD * block.y_stride), n);
#pragma GCC unroll 2
        for (size_t j = 0; j < n; j += LANES) {
            Vector v = load_some(sums + j, n - j);
            if (is_quantized) {
                Ints totals = (Ints)load_some((const float *)block.column_totals + j, n - j);
                v = __builtin_convertvector((Ints)v - scale.zero * totals, Vector) *
                    (scale.scale * load_some(block.column_scales + j, n - j));
            }
            if (block.bias)
                v += load_some(block.bias + j, n - j);
            if (block.accumulate)
                v += load_values(block.y, at + j, n - j);
            store_values(block.y, at + j, applies_gelu ? gelu(v) : v, n - j);
        }
    }
}

static void finish_block(const SmBlockSums *block) {
    if (block->row_scales && block->gelu)
        finish_rows(*block, true, true);
    else if (block->row_scales)
        finish_rows(*block, true, false);
    else if (block->gelu)
        finish_rows(*block, false, true);
    else
        finish_rows(*block, false, false);
}
