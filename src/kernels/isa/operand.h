/* Copies blocks of a matrix, or of the sum of two, into the order that a product reads them in. */
#pragma once
#include "kernels/isa/vector.h"

#include <stdbool.h>

/* The widest block that is copied, and the stride of a copy that is kept in rows. That is an odd
 * number of cache lines, so the rows spread over the cache's sets. */
#define BLOCK_WIDTH ((size_t)256)
#define BLOCK_STRIDE (BLOCK_WIDTH + 16)
#define STRIP ((size_t)16) /* a cache line */
#define ROWS_AHEAD ((size_t)4)

/* Rows past n_rows count as zeros. */
typedef struct {
    const float *at;
    ptrdiff_t n_rows;
} Term;

/* first + sign * second, as stored. */
typedef struct {
    Term first, second;
    float sign;
    size_t stride;
} Operand;

INLINE Operand operand_from(Operand x, size_t row, size_t column) {
    x.first = (Term){x.first.at + row * x.stride + column, x.first.n_rows - (ptrdiff_t)row};
    x.second = (Term){x.second.at + row * x.stride + column, x.second.n_rows - (ptrdiff_t)row};
    return x;
}

/* Writes the row in strips, strip_stride apart. With `fetches`, it asks for a later row too. */
INLINE void copy_row(float *to, size_t strip_stride, const Operand *x, size_t row, size_t width,
                     bool fetches) {
    bool has_first = (ptrdiff_t)row < x->first.n_rows;
    bool has_second = (ptrdiff_t)row < x->second.n_rows;
    const float *first = x->first.at + row * x->stride, *second = x->second.at + row * x->stride;
    size_t ahead = ROWS_AHEAD * x->stride;
    Vector sign = splat(x->sign);
    for (size_t j = 0; j < width; j += STRIP, to += strip_stride) {
        Vector left = {0}, right = {0};
        if (has_first) {
            if (fetches)
                __builtin_prefetch(first + ahead + j);
            left = load(first + j);
            right = load(first + j + LANES);
        }
        if (has_second) {
            if (fetches)
                __builtin_prefetch(second + ahead + j);
            left += sign * load(second + j);
            right += sign * load(second + j + LANES);
        }
        store(to, left);
        store(to + LANES, right);
    }
}

/* to[4][8] from from[8][4]. */
INLINE void transpose_8x4(float *to, size_t to_stride, const float *from) {
    __m256 pairs[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++)
        pairs[i] = _mm256_loadu2_m128(from + (i + 4) * BLOCK_STRIDE, from + i * BLOCK_STRIDE);
    __m256 low = _mm256_unpacklo_ps(pairs[0], pairs[1]);
    __m256 high = _mm256_unpackhi_ps(pairs[0], pairs[1]);
    __m256 next_low = _mm256_unpacklo_ps(pairs[2], pairs[3]);
    __m256 next_high = _mm256_unpackhi_ps(pairs[2], pairs[3]);
    store(to, _mm256_shuffle_ps(low, next_low, 0x44));
    store(to + to_stride, _mm256_shuffle_ps(low, next_low, 0xee));
    store(to + 2 * to_stride, _mm256_shuffle_ps(high, next_high, 0x44));
    store(to + 3 * to_stride, _mm256_shuffle_ps(high, next_high, 0xee));
}

/* to[width][STRIP], with rows to_stride apart, from the STRIP rows that start at `row`. */
static __attribute__((noinline)) void copy_transposed(float *to, size_t to_stride, const Operand *x,
                                                      size_t row, size_t width) {
    _Alignas(64) float rows[STRIP * BLOCK_STRIDE];
    for (size_t i = 0; i < STRIP; i++)
        copy_row(rows + i * BLOCK_STRIDE, STRIP, x, row + i, width, true);
    for (size_t j = 0; j < width; j += 4, to += 4 * to_stride) {
        transpose_8x4(to, to_stride, rows + j);
        transpose_8x4(to + LANES, to_stride, rows + LANES * BLOCK_STRIDE + j);
    }
}
