/* Single-threaded BLAS: the reference, and the fallback of every other backend. */
#include "kernels/backend.h"
#include "kernels/backends/openblas.h"

#include <glib.h>
#include <string.h>

/* The Fortran entry point, which every BLAS has under the same name. */
extern void sgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
                   const int *k, const float *alpha, const float *a, const int *lda, const float *b,
                   const int *ldb, const float *beta, float *c, const int *ldc);

static void multiply_tile(const SmGemm *gemm, G_GNUC_UNUSED SmMatmulParts parts, SmTile tile,
                          G_GNUC_UNUSED float *scratch) {
    size_t row = tile.row, n_rows = tile.n_rows, column = tile.column, n_columns = tile.n_columns;
    float *c = gemm->c + row * gemm->n + column;
    if (gemm->bias)
        for (size_t i = 0; i < n_rows; i++)
            memcpy(c + i * gemm->n, gemm->bias + column, n_columns * sizeof *c);

    const float *a = gemm->a + (gemm->a_is_transposed ? row : row * gemm->k);
    const float *b = gemm->b + (gemm->b_is_transposed ? column * gemm->k : column);
    int m = (int)n_rows, n = (int)n_columns, k = (int)gemm->k, ldc = (int)gemm->n;
    int lda = gemm->a_is_transposed ? (int)gemm->m : k, ldb = gemm->b_is_transposed ? k : ldc;
    float alpha = 1, beta = gemm->bias || gemm->accumulate ? 1 : 0;
    sm_openblas_enter();
    /* Column-major BLAS computes the transpose, b' a'. */
    sgemm_(gemm->b_is_transposed ? "T" : "N", gemm->a_is_transposed ? "T" : "N", &n, &m, &k, &alpha,
           b, &ldb, a, &lda, &beta, c, &ldc);
    sm_openblas_leave();
}

const SmBackend sm_backend_blas = {.name = "blas",
                                   .n_halves = 1,
                                   .row_unit = 12, /* whole microkernels of OpenBLAS */
                                   .transposed_row_unit = 12,
                                   .multiply_tile = multiply_tile};
