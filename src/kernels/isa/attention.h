/* Attention in blocks of query rows and of keys. No probability matrix is kept: the forward pass
 * rescales a row's sums as each block of keys comes, and the backward pass rebuilds each block from
 * the rows' log-sums (Dao et al., 2022). Scores are in base 2 throughout. */
#pragma once
#include "kernels/isa/attention_packing.h"
#include "kernels/isa/dropout.h"
#include "kernels/isa/reductions.h"

#include <float.h>
#include <math.h>

#define BLOCK_ROWS ((size_t)SM_ATTENTION_BLOCK_ROWS)

INLINE float score_scale(const SmAttentionHead *head) {
    return 1 / sqrtf((float)head->size);
}

/* The run of at most `limit` rows of `all` that starts `done` rows in. */
INLINE SmSequence run_of(SmSequence all, size_t done, size_t limit) {
    return (SmSequence){all.first + done, all.n_rows - done < limit ? all.n_rows - done : limit};
}

/* What a block of query rows sees of a block of keys. */
typedef struct {
    SmSequence rows, keys;  /* the keys start on a whole tile of their block, and may be none */
    size_t skipped;         /* the block's keys before those */
    size_t n_padded;        /* the keys, rounded up to whole tiles */
    bool is_first, is_last; /* of the key blocks that these rows see */
} Scores;

static Scores scores_of(const SmAttentionHead *head, const SmAttentionTile *tile, SmSequence rows,
                        SmSequence block) {
    SmSequence all = sm_within_reach(tile->keys, rows, head->reach);
    SmSequence seen = sm_within_reach(block, rows, head->reach);
    if (seen.n_rows == 0)
        return (Scores){0};
    size_t skipped = (seen.first - block.first) / TILE_COLUMNS * TILE_COLUMNS;
    size_t end = seen.first + seen.n_rows, n_keys = end - block.first - skipped;
    return (Scores){.rows = rows,
                    .keys = {block.first + skipped, n_keys},
                    .skipped = skipped,
                    .n_padded = sm_round_up(n_keys, TILE_COLUMNS),
                    .is_first = seen.first == all.first,
                    .is_last = end == all.first + all.n_rows};
}

/* Hides the padding, and the keys that are too far from the row. */
INLINE void hide_unseen(float *row, const Scores *at, size_t i, size_t reach) {
    SmSequence seen = sm_within_reach(at->keys, (SmSequence){at->rows.first + i, 1}, reach);
    size_t first = seen.n_rows ? seen.first - at->keys.first : 0;
    for (size_t j = 0; j < first; j++)
        row[j] = -INFINITY;
    for (size_t j = first + seen.n_rows; j < at->n_padded; j++)
        row[j] = -INFINITY;
}

INLINE Mask mask_at(const SmAttentionHead *head, const Scores *at, size_t i) {
    Mask mask = mask_of_row(head->dropout, at->rows.first + i);
    mask.counters += (uint32_t)at->keys.first * COLUMN_STRIDE;
    return mask;
}

/* Turns a row of scores into dropped-out weights relative to *largest, which it may raise. Returns
 * their sum before dropout. */
INLINE float weigh_row(float *scores, size_t n_keys, Mask mask, bool drops, float *largest) {
    Vector top = load(scores), other_top = load(scores + LANES), sums = {0};
    for (size_t j = TILE_COLUMNS; j < n_keys; j += TILE_COLUMNS) {
        top = larger(top, load(scores + j));
        other_top = larger(other_top, load(scores + j + LANES));
    }
    float own = lane_max(larger(top, other_top)), shift = *largest > own ? *largest : own;
#pragma GCC unroll 2
    for (size_t j = 0; j < n_keys; j += LANES) {
        Vector weight = power_of_two(load(scores + j) - shift);
        sums += weight;
        store(scores + j, drops ? where(mask_next(&mask), weight) : weight);
    }
    *largest = shift;
    return lane_sum(sums);
}

/* The softmax of some rows over the keys so far. Neither `sums` nor `out` is divided yet. */
typedef struct {
    float *largest, *sums, *out;
} Running;

static void weigh_block(const SmAttentionHead *head, const Scores *at, float *scores,
                        const Packing *packing, Running running) {
    for (size_t i = 0; i < at->rows.n_rows; i++) {
        float *row = scores + i * packing->key_stride;
        float before = at->is_first ? -FLT_MAX : running.largest[i], largest = before;
        Mask mask = mask_at(head, at, i);
        if (at->is_last)
            sm_fetch_row(row_of(head->out, at->rows.first + i, head->out_stride), head->size);
        hide_unseen(row, at, i, head->reach);
        float sum = head->dropout.rate > 0 ? weigh_row(row, at->n_padded, mask, true, &largest)
                                           : weigh_row(row, at->n_padded, mask, false, &largest);
        if (!at->is_first && largest > before) {
            SmValues out = sm_fp32(running.out + i * packing->size);
            float shrinkage = power_of_two(splat(before - largest))[0];
            copy_scaled(out, out, packing->size, shrinkage);
            running.sums[i] *= shrinkage;
        }
        running.sums[i] = at->is_first ? sum : running.sums[i] + sum;
        running.largest[i] = largest;
    }
}

static void attention_forward(const SmAttentionHead *head, const SmAttentionTile *tile,
                              float *scratch) {
    Packing packing = packing_for(head, tile, scratch);
    SmSequence queries = tile->queries;
    size_t size = packing.size, stride = packing.key_stride;
    const float *q = pack(&packing, head->q, head->qkv_stride, queries, score_scale(head) * LOG2_E);
    float *scores = take(&packing, BLOCK_ROWS * stride), *outs = take_rows(&packing, queries);
    float *sums = take(&packing, queries.n_rows), *log_sums = head->log_sums + queries.first;

    for (size_t done = 0; done < tile->keys.n_rows; done += tile->block_keys) {
        SmSequence block = run_of(tile->keys, done, tile->block_keys);
        Packing rest = packing;
        const float *k_t = pack_transposed(&rest, head->k, head->qkv_stride, block);
        const float *v = pack(&rest, head->v, head->qkv_stride, block, kept_scale(head->dropout));
        for (size_t first = 0; first < queries.n_rows; first += BLOCK_ROWS) {
            Scores at = scores_of(head, tile, run_of(queries, first, BLOCK_ROWS), block);
            size_t n_rows = at.rows.n_rows, n_keys = at.keys.n_rows;
            float *out = outs + first * size;
            if (n_keys == 0)
                continue;
            multiply(scores, stride, q + first * size, size, k_t + at.skipped, stride, n_rows,
                     n_keys, head->size, false);
            weigh_block(head, &at, scores, &packing,
                        (Running){log_sums + first, sums + first, out});
            multiply(out, size, scores, stride, v + at.skipped * size, size, n_rows, size, n_keys,
                     !at.is_first);
            for (size_t i = 0; at.is_last && i < n_rows; i++) {
                log_sums[first + i] += log2f(sums[first + i]);
                copy_scaled(row_of(head->out, at.rows.first + i, head->out_stride),
                            sm_fp32(out + i * size), head->size, 1 / sums[first + i]);
            }
        }
    }
}

/* With P the softmax and M the mask, turns a row of scores into M P, and a row of dO V' into
 * dS = P (M dO V' - dO . O). */
INLINE void weigh_row_backward(float *scores, float *d_scores, size_t n_keys, Mask mask,
                               float log_sum, float out_dot) {
#pragma GCC unroll 2
    for (size_t j = 0; j < n_keys; j += LANES) {
        Vector p = power_of_two(load(scores + j) - log_sum);
        Vector kept = where(mask_next(&mask), p);
        store(scores + j, kept);
        store(d_scores + j, kept * load(d_scores + j) - p * out_dot);
    }
    /* The transposed products read up to a whole tile of rows. */
    memset(scores + n_keys, 0, TILE_ROWS * sizeof *scores);
    memset(d_scores + n_keys, 0, TILE_ROWS * sizeof *scores);
}

/* Writes dO . O for each of the rows. `spare` has room for two of them. */
static void dot_outputs(const SmAttentionHead *head, SmValues d_out, SmSequence rows, float *dots,
                        float *spare) {
    for (size_t i = 0; i < rows.n_rows; i++) {
        size_t row = rows.first + i;
        sm_fetch_row(row_of(head->out, row + SM_ROWS_AHEAD, head->out_stride), head->size);
        convert(sm_fp32(spare), row_of(d_out, row, head->out_stride), head->size);
        convert(sm_fp32(spare + head->size), row_of(head->out, row, head->out_stride), head->size);
        dots[i] = dot(spare, spare + head->size, head->size);
    }
}

static void attention_backward(const SmAttentionHead *head, const SmAttentionTile *tile,
                               const SmAttentionGradients *d, float *scratch) {
    Packing packing = packing_for(head, tile, scratch);
    SmSequence queries = tile->queries;
    size_t size = packing.size, stride = packing.key_stride, apart = head->qkv_stride;
    const float *q = pack(&packing, head->q, apart, queries, score_scale(head) * LOG2_E);
    const float *d_o = pack(&packing, d->out, head->out_stride, queries, kept_scale(head->dropout));
    float *scores = take(&packing, BLOCK_ROWS * stride);
    float *d_scores = take(&packing, BLOCK_ROWS * stride);
    float *dq_sums = take_rows(&packing, queries), *out_dots = take(&packing, queries.n_rows);

    for (size_t done = 0; done < tile->keys.n_rows; done += tile->block_keys) {
        SmSequence block = run_of(tile->keys, done, tile->block_keys);
        Packing rest = packing;
        const float *k = pack(&rest, head->k, apart, block, score_scale(head));
        const float *k_t = pack_transposed(&rest, head->k, apart, block);
        const float *v_t = pack_transposed(&rest, head->v, apart, block);
        float *dk_sums = take_zero_rows(&rest, block), *dv_sums = take_zero_rows(&rest, block);
        for (size_t first = 0; first < queries.n_rows; first += BLOCK_ROWS) {
            Scores at = scores_of(head, tile, run_of(queries, first, BLOCK_ROWS), block);
            size_t n_rows = at.rows.n_rows, n_keys = at.keys.n_rows, skip = at.skipped * size;
            float *dq = dq_sums + first * size;
            if (n_keys == 0)
                continue;
            if (at.is_first)
                dot_outputs(head, d->out, at.rows, out_dots + first, dq);
            multiply(scores, stride, q + first * size, size, k_t + at.skipped, stride, n_rows,
                     n_keys, head->size, false);
            multiply(d_scores, stride, d_o + first * size, size, v_t + at.skipped, stride, n_rows,
                     n_keys, head->size, false);
            for (size_t i = 0; i < n_rows; i++) {
                if (at.is_last)
                    sm_fetch_row(row_of(d->q, at.rows.first + i, apart), head->size);
                hide_unseen(scores + i * stride, &at, i, head->reach);
                weigh_row_backward(scores + i * stride, d_scores + i * stride, at.n_padded,
                                   mask_at(head, &at, i), head->log_sums[at.rows.first + i],
                                   out_dots[first + i]);
            }
            add_transposed_product(dv_sums + skip, scores, stride, d_o + first * size, n_keys, size,
                                   n_rows);
            add_transposed_product(dk_sums + skip, d_scores, stride, q + first * size, n_keys, size,
                                   n_rows);
            multiply(dq, size, d_scores, stride, k + skip, size, n_rows, size, n_keys,
                     !at.is_first);
            if (at.is_last)
                unpack(&packing, d->q, apart, at.rows, dq, 1, d->accumulate);
        }
        unpack(&packing, d->k, apart, block, dk_sums, 1 / LOG2_E, d->accumulate);
        unpack(&packing, d->v, apart, block, dv_sums, 1, d->accumulate);
    }
}
