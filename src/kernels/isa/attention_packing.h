/* Copies of a head's rows in a thread's scratch: dense, in fp32, and padded to whole tiles. */
#pragma once
#include "base/arithmetic.h"
#include "kernels/isa/small_matmul.h"
#include "kernels/isa/values.h"
#include "kernels/kernels.h"

typedef struct {
    size_t head_size, size; /* of a row, before and after padding */
    size_t key_stride; /* an odd number of cache lines, so a column spreads over the cache's sets */
    float *free;       /* the scratch not yet taken */
} Packing;

static Packing packing_for(const SmAttentionHead *head, const SmAttentionTile *tile,
                           float *scratch) {
    return (Packing){.head_size = head->size,
                     .size = sm_round_up(head->size, TILE_COLUMNS),
                     .key_stride = sm_round_up(tile->block_keys, 32) + 16,
                     .free = scratch};
}

static float *take(Packing *packing, size_t n_floats) {
    float *taken = packing->free;
    packing->free += sm_round_up(n_floats, 16);
    return taken;
}

/* A tile may start at any of the rows. */
INLINE size_t padded_floats(const Packing *packing, SmSequence rows) {
    return (rows.n_rows + TILE_ROWS - 1) * packing->size;
}

static float *take_rows(Packing *packing, SmSequence rows) {
    return take(packing, padded_floats(packing, rows));
}

static float *take_zero_rows(Packing *packing, SmSequence rows) {
    return memset(take_rows(packing, rows), 0, padded_floats(packing, rows) * sizeof(float));
}

INLINE void copy_scaled(SmValues to, SmValues from, size_t n, float scale) {
    for (size_t i = 0; i < n; i += LANES)
        store_values(to, i, load_values(from, i, n - i) * scale, n - i);
}

INLINE SmValues row_of(SmValues x, size_t row, size_t stride) {
    return (SmValues){(char *)x.at + row * stride * sm_dtype_bytes(x.dtype), x.dtype};
}

/* [rows][size], zero-padded. */
static float *pack(Packing *packing, SmValues x, size_t stride, SmSequence rows, float scale) {
    float *packed = take_rows(packing, rows);
    size_t size = packing->head_size, padded_size = packing->size;
    size_t n_whole = size == padded_size ? rows.n_rows * size : 0;
    memset(packed + n_whole, 0, (padded_floats(packing, rows) - n_whole) * sizeof *packed);
    x = row_of(x, rows.first, stride);
    for (size_t i = 0; i < rows.n_rows; i++) {
        sm_fetch_row(row_of(x, i + SM_ROWS_AHEAD, stride), size);
        copy_scaled(sm_fp32(packed + i * padded_size), row_of(x, i, stride), size, scale);
    }
    return packed;
}

/* The way back: overwrites the rows of x, or adds to them. */
static void unpack(const Packing *packing, SmValues x, size_t stride, SmSequence rows,
                   const float *packed, float scale, bool accumulate) {
    size_t size = packing->head_size;
    for (size_t i = 0; i < rows.n_rows; i++, packed += packing->size) {
        SmValues row = row_of(x, rows.first + i, stride);
        sm_fetch_row(row_of(row, SM_ROWS_AHEAD, stride), size);
        if (!accumulate)
            copy_scaled(row, sm_fp32(packed), size, scale);
        for (size_t j = 0; accumulate && j < size; j += LANES)
            store_values(row, j, load_values(row, j, size - j) + load(packed + j) * scale,
                         size - j);
    }
}

/* [head_size][key_stride], zero-padded to whole tiles. */
static float *pack_transposed(Packing *packing, SmValues x, size_t stride, SmSequence rows) {
    size_t key_stride = packing->key_stride, size = packing->head_size, n = rows.n_rows;
    float *packed = take(packing, size * key_stride);
    x = row_of(x, rows.first, stride);
    for (size_t first = 0; first < sm_round_up(n, TILE_COLUMNS); first += LANES) {
        for (size_t i = first + LANES; i < first + 2 * LANES; i++)
            sm_fetch_row(row_of(x, i, stride), size);
        for (size_t column = 0; column < size; column += LANES) {
            Vector square[LANES];
#pragma GCC unroll 16
            for (size_t i = 0; i < LANES; i++)
                square[i] = first + i < n
                                ? load_values(row_of(x, first + i, stride), column, size - column)
                                : (Vector){0};
            transpose(square);
#pragma GCC unroll 16
            for (size_t j = 0; j < LANES; j++)
                if (column + j < size)
                    store(packed + (column + j) * key_stride + first, square[j]);
        }
    }
    return packed;
}
