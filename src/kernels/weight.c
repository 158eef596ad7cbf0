#include "kernels/weight.h"

#include "kernels/quantize.h"
#include "kernels/transpose.h"

#include <string.h>

/* A gradient's sums are padded to a multiple of this, so that a kernel meets few shapes. */
enum { DEPTH_UNIT = 64 };

/* A thread's scratch. */
typedef struct {
    char for_kernel[SM_BLOCK_SCRATCH_BYTES];
    float sums[SM_MAX_BLOCK_ROWS * SM_BLOCK_COLUMNS];
    SmRowScale row_scales[SM_MAX_BLOCK_ROWS];
    _Alignas(64) char operand[]; /* SM_BLOCK_COLUMNS rows of max_depth floats */
} Scratch;
G_STATIC_ASSERT(sizeof(Scratch) <= SM_MATMUL_SCRATCH_BYTES);

static void *own_state(const SmCompute *compute) {
    return compute->block_states[omp_get_thread_num()];
}

static SmBlock block_at(const SmCompute *compute, const SmWeight *weight, size_t column) {
    size_t unit = compute->precision == SM_INT8 ? SM_INT8_GROUP : 1;
    return (SmBlock){compute->precision, .n = MIN(weight->n_out - column, SM_BLOCK_COLUMNS),
                     .k = sm_round_up(weight->n_in, unit)};
}

static char *panel_at(const SmWeight *weight, size_t column) {
    return weight->panels + column / SM_BLOCK_COLUMNS * weight->panel_bytes;
}

SmWeight sm_weight_reserve(const SmCompute *compute, SmArena *arena, size_t n_out, size_t n_in) {
    g_assert(MAX(n_out, n_in) <= compute->max_depth);
    SmWeight weight = {.n_out = n_out, .n_in = n_in};
    size_t n_panels = sm_divide_up(n_out, SM_BLOCK_COLUMNS);
#pragma omp parallel num_threads(1)
    {
        sm_compute_scratch(compute); /* so that the kernel plans for one thread */
        size_t first =
            compute->blocks->panel_bytes(own_state(compute), block_at(compute, &weight, 0));
        size_t last = compute->blocks->panel_bytes(
            own_state(compute), block_at(compute, &weight, (n_panels - 1) * SM_BLOCK_COLUMNS));
        weight.panel_bytes = sm_round_up(MAX(first, last), 64);
    }
    weight.panels = sm_arena_take(arena, n_panels, weight.panel_bytes);
    if (compute->precision == SM_INT8) {
        weight.scales = sm_arena_floats(arena, n_out);
        weight.totals = sm_arena_take(arena, n_out, sizeof *weight.totals);
    }
    return weight;
}

static void quantize_panel(const SmCompute *compute, const SmWeight *weight, const float *master,
                           size_t column, int8_t *plain) {
    SmBlock block = block_at(compute, weight, column);
    bool small_groups =
        compute->blocks->needs_small_groups && compute->blocks->needs_small_groups();
    for (size_t j = column; j < column + block.n; j++, plain += block.k)
        weight->scales[j] = sm_quantize_channel(plain, master + j * weight->n_in, weight->n_in,
                                                small_groups, weight->totals + j);
}

/* A transposed source may have fewer than n_in rows, and the others count as zeros. */
static void pack_from(const SmCompute *compute, const SmWeight *weight, SmValues source,
                      bool is_transposed, size_t n_source_rows) {
#pragma omp parallel for schedule(dynamic) num_threads(compute->n_threads)
    for (size_t column = 0; column < weight->n_out; column += SM_BLOCK_COLUMNS) {
        Scratch *scratch = sm_compute_scratch(compute);
        SmBlock block = block_at(compute, weight, column);
        SmValues plain = {scratch->operand, block.dtype};
        if (block.dtype == SM_INT8) {
            quantize_panel(compute, weight, source.at, column, plain.at);
        } else if (!is_transposed) {
            compute->kernels->convert(plain, sm_values_from(source, column * block.k),
                                      block.n * block.k);
        } else {
            size_t row_bytes = block.n * sm_dtype_bytes(block.dtype);
            memset(scratch->operand + n_source_rows * row_bytes, 0,
                   (block.k - n_source_rows) * row_bytes);
            for (size_t p = 0; p < n_source_rows; p++) {
                SmValues row = sm_values_from(source, p * weight->n_out + column);
                sm_fetch_row(sm_values_from(row, SM_ROWS_AHEAD * weight->n_out), block.n);
                compute->kernels->convert(sm_values_from(plain, p * block.n), row, block.n);
            }
        }
        compute->blocks->pack(own_state(compute), block, panel_at(weight, column), plain.at,
                              is_transposed);
    }
}

void sm_weight_pack(const SmCompute *compute, const SmWeight *weight, const float *master,
                    bool is_transposed) {
    pack_from(compute, weight, sm_fp32(master), is_transposed, weight->n_in);
}

typedef struct {
    const SmCompute *compute;
    const SmWeight *weight;
    const SmLinearCall *call;
    size_t
        n_transposed; /* if not 0, x is stored as [n_transposed][n_rows], and padded with zeros */
} Matmul;

/* Returns the block's rows of x as the kernel takes them: n_rows of them, padded to block.m. */
static const void *prepare_rows(const Matmul *matmul, SmBlock block, size_t row, size_t n_rows,
                                Scratch *scratch) {
    const SmLinearCall *call = matmul->call;
    size_t n_in = matmul->weight->n_in, row_bytes = block.k * sm_dtype_bytes(block.dtype);
    SmValues rows = sm_values_from(call->x, row * (matmul->n_transposed ? 1 : n_in));
    g_assert(rows.at);
    if (matmul->n_transposed) {
        size_t n_bytes = matmul->n_transposed * sm_dtype_bytes(block.dtype);
        sm_transpose((SmValues){scratch->operand, block.dtype}, block.k, rows, call->n_rows,
                     matmul->n_transposed, n_rows);
        for (size_t i = 0; i < n_rows; i++)
            memset(scratch->operand + i * row_bytes + n_bytes, 0, row_bytes - n_bytes);
    } else if (block.dtype == SM_INT8) { /* what follows a row meets weights of 0 */
        for (size_t i = 0; i < n_rows; i++)
            scratch->row_scales[i] =
                matmul->compute->kernels->quantize_row((uint8_t *)scratch->operand + i * row_bytes,
                                                       (const float *)rows.at + i * n_in, n_in);
    } else if (n_rows == block.m) {
        return rows.at;
    } else {
        memcpy(scratch->operand, rows.at, n_rows * row_bytes);
    }
    memset(scratch->operand + n_rows * row_bytes, 0, (block.m - n_rows) * row_bytes);
    return scratch->operand;
}

static void finish_block(const Matmul *matmul, size_t row, size_t n_rows, size_t column,
                         const Scratch *scratch) {
    const SmWeight *weight = matmul->weight;
    const SmLinearCall *call = matmul->call;
    SmBlockSums block = {n_rows,
                         MIN(weight->n_out - column, SM_BLOCK_COLUMNS),
                         scratch->sums,
                         .bias = call->bias ? call->bias + column : NULL,
                         .accumulate = call->accumulate,
                         .gelu = call->gelu,
                         .y = sm_values_from(call->y, row * weight->n_out + column),
                         .y_stride = weight->n_out};
    if (weight->scales) {
        block.row_scales = scratch->row_scales;
        block.column_scales = weight->scales + column;
        block.column_totals = weight->totals + column;
    }
    matmul->compute->kernels->finish_block(&block);
}

/* Threads take runs of blocks in reading order, so that one seldom prepares the rows of another. */
static void multiply(const Matmul *matmul) {
    const SmCompute *compute = matmul->compute;
    const SmBlockKernel *kernel = compute->blocks;
    size_t n_across = sm_divide_up(matmul->weight->n_out, SM_BLOCK_COLUMNS);
    size_t n_blocks = sm_divide_up(matmul->call->n_rows, kernel->block_rows) * n_across;
#pragma omp parallel num_threads(compute->n_threads)
    {
        Scratch *scratch = sm_compute_scratch(compute);
        size_t prepared_row = SIZE_MAX;
        const void *a = NULL;
#pragma omp for schedule(guided) nowait
        for (size_t index = 0; index < n_blocks; index++) {
            size_t row = index / n_across * kernel->block_rows,
                   column = index % n_across * SM_BLOCK_COLUMNS;
            size_t n_rows = MIN(matmul->call->n_rows - row, kernel->block_rows);
            SmBlock block = block_at(compute, matmul->weight, column);
            block.m = sm_round_up(n_rows, kernel->row_unit);
            if (row != prepared_row)
                a = prepare_rows(matmul, block, prepared_row = row, n_rows, scratch);
            kernel->multiply(own_state(compute), block, scratch->sums, a,
                             panel_at(matmul->weight, column), scratch->for_kernel);
            finish_block(matmul, row, n_rows, column, scratch);
        }
    }
}

void sm_weight_apply(const SmCompute *compute, const SmWeight *weight, const SmLinearCall *call) {
    g_assert(call->x.dtype == (compute->precision == SM_BF16 ? SM_BF16 : SM_FP32));
    multiply(&(Matmul){compute, weight, call, 0});
}

void sm_weight_gradient(const SmCompute *compute, const SmGradientCall *call, void *room) {
    g_assert(call->dy.dtype == compute->precision);
    for (size_t first = 0; first < call->n_rows; first += SM_GRADIENT_ROWS) {
        size_t n_rows = MIN(call->n_rows - first, SM_GRADIENT_ROWS);
        SmWeight x = sm_weight_reserve(compute, &(SmArena){.base = room}, call->n_in,
                                       sm_round_up(n_rows, DEPTH_UNIT));
        pack_from(compute, &x, sm_values_from(call->x, first * call->n_in), true, n_rows);
        SmLinearCall part = {call->n_out, sm_values_from(call->dy, first * call->n_out),
                             sm_fp32(call->d_weight), .accumulate = call->accumulate || first > 0};
        multiply(&(Matmul){compute, &x, &part, n_rows});
    }
}
