/* Single-threaded BLAS: the reference, and the fallback of every other backend. */
#include "kernels/backends/blas.h"

#include "kernels/backends/openblas.h"

#include <glib.h>
#include <string.h>

/* The Fortran entry point, which every BLAS has under the same name. */
extern void sgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
                   const int *k, const float *alpha, const float *a, const int *lda, const float *b,
                   const int *ldb, const float *beta, float *c, const int *ldc);

SmBlasCall sm_blas_begin_tile(const SmGemm *gemm, SmTile tile) {
    float *c = gemm->c + tile.row * gemm->n + tile.column;
    if (gemm->bias)
        for (size_t i = 0; i < tile.n_rows; i++)
            memcpy(c + i * gemm->n, gemm->bias + tile.column, tile.n_columns * sizeof *c);
    return (SmBlasCall){.a_form = gemm->a_is_transposed ? 'T' : 'N',
                        .b_form = gemm->b_is_transposed ? 'T' : 'N',
                        .m = (int)tile.n_rows,
                        .n = (int)tile.n_columns,
                        .k = (int)gemm->k,
                        .a_stride = (int)(gemm->a_is_transposed ? gemm->m : gemm->k),
                        .b_stride = (int)(gemm->b_is_transposed ? gemm->k : gemm->n),
                        .c_stride = (int)gemm->n,
                        .a = gemm->a + tile.row * (gemm->a_is_transposed ? 1 : gemm->k),
                        .b = gemm->b + tile.column * (gemm->b_is_transposed ? gemm->k : 1),
                        .c = c,
                        .beta = gemm->bias || gemm->accumulate ? 1 : 0};
}

static void multiply_tile(const SmGemm *gemm, G_GNUC_UNUSED SmMatmulParts parts, SmTile tile,
                          G_GNUC_UNUSED float *scratch) {
    SmBlasCall call = sm_blas_begin_tile(gemm, tile);
    float alpha = 1;
    sm_openblas_enter();
    /* Column-major BLAS computes the transpose, b' a'. */
    sgemm_(&call.b_form, &call.a_form, &call.n, &call.m, &call.k, &alpha, call.b, &call.b_stride,
           call.a, &call.a_stride, &call.beta, call.c, &call.c_stride);
    sm_openblas_leave();
}

const SmBackend sm_backend_blas = {.name = "blas",
                                   .n_halves = 1,
                                   .row_unit = 12, /* whole microkernels of OpenBLAS */
                                   .transposed_row_unit = 12,
                                   .multiply_tile = multiply_tile};
