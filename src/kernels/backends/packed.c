/* When our own AVX2 matmul is used. This file is built for any x86 CPU. */
#include "kernels/isa/packed_matmul.h"

#include <glib.h>

#ifdef __x86_64__
/* Below these sizes of a tile, Strassen's additions cost more than they save. */
enum { STRASSEN_EDGE = 192, STRASSEN_DEPTH = 256 };

/* The microkernel has 6 rows, and a transposed a is packed 16 at a time. */
enum { ROW_UNIT = 6, TRANSPOSED_ROW_UNIT = 48 };

static bool has_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

static bool widths_are_multiples(const SmGemm *gemm, size_t unit) {
    return gemm->n % unit == 0 && (gemm->a_is_transposed ? gemm->m : gemm->k) % unit == 0 &&
           (!gemm->b_is_transposed || gemm->k % unit == 0);
}

static bool packed_suits(const SmGemm *gemm, G_GNUC_UNUSED size_t tile_rows,
                         G_GNUC_UNUSED size_t tile_columns) {
    return gemm->k > 0 && widths_are_multiples(gemm, SM_TILE_COLUMN_UNIT);
}

static bool strassen_suits(const SmGemm *gemm, size_t tile_rows, size_t tile_columns) {
    return MIN(tile_rows, tile_columns) >= STRASSEN_EDGE && gemm->k >= STRASSEN_DEPTH &&
           widths_are_multiples(gemm, (size_t)2 * SM_TILE_COLUMN_UNIT);
}

extern const SmBlockKernel sm_blocks_avx2_int8;

static const SmBlockKernel *blocks_for(SmDtype dtype) {
    return dtype == SM_INT8 ? &sm_blocks_avx2_int8 : NULL;
}

const SmBackend sm_backend_packed = {.name = "packed",
                                     .runs_here = has_avx2,
                                     .blocks_for = blocks_for,
                                     .suits = packed_suits,
                                     .fallback = &sm_backend_blas,
                                     .n_halves = 1,
                                     .row_unit = ROW_UNIT,
                                     .transposed_row_unit = TRANSPOSED_ROW_UNIT,
                                     .multiply_tile = sm_packed_matmul};

const SmBackend sm_backend_strassen = {.name = "strassen",
                                       .runs_here = has_avx2,
                                       .blocks_for = blocks_for,
                                       .suits = strassen_suits,
                                       .fallback = &sm_backend_packed,
                                       .n_halves = 2,
                                       .row_unit = ROW_UNIT,
                                       .transposed_row_unit = TRANSPOSED_ROW_UNIT,
                                       .multiply_tile = sm_packed_matmul};
#endif
