#include "kernels/gemm.h"

#include "base/memory.h"

#include <omp.h>
#include <string.h>

/* The Fortran entry point, which every BLAS has under the same name. */
extern void sgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n,
                   const int *k, const float *alpha, const float *a, const int *lda, const float *b,
                   const int *ldb, const float *beta, float *c, const int *ldc);

enum {
    ROW_UNIT = 12, /* tile edges fall on multiples of common microkernel shapes */
    COLUMN_UNIT = 16,
};

typedef struct {
    size_t rows, columns;
} Grid;

/* BLAS copies both operands of a tile, so the grid with the least total edge copies least. */
static Grid choose_grid(size_t m, size_t n, size_t n_tiles) {
    Grid best = {1, n_tiles};
    for (size_t rows = 2; rows <= n_tiles; rows++)
        if (n_tiles % rows == 0 && n_tiles / rows * m + rows * n < best.columns * m + best.rows * n)
            best = (Grid){rows, n_tiles / rows};
    return best;
}

static size_t cut(size_t length, size_t part, size_t n_parts, size_t unit) {
    return part == n_parts ? length
                           : MIN((length * part / n_parts + unit / 2) / unit * unit, length);
}

static void multiply_tile(const SmGemm *gemm, size_t row, size_t n_rows, size_t column,
                          size_t n_columns) {
    float *c = gemm->c + row * gemm->n + column;
    if (gemm->bias)
        for (size_t i = 0; i < n_rows; i++)
            memcpy(c + i * gemm->n, gemm->bias + column, n_columns * sizeof *c);

    const float *a = gemm->a + (gemm->a_is_transposed ? row : row * gemm->k);
    const float *b = gemm->b + (gemm->b_is_transposed ? column * gemm->k : column);
    int m = (int)n_rows, n = (int)n_columns, k = (int)gemm->k, ldc = (int)gemm->n;
    int lda = gemm->a_is_transposed ? (int)gemm->m : k, ldb = gemm->b_is_transposed ? k : ldc;
    float alpha = 1, beta = gemm->bias || gemm->accumulate ? 1 : 0;
    /* Column-major BLAS computes the transpose, b' a'. */
    sgemm_(gemm->b_is_transposed ? "T" : "N", gemm->a_is_transposed ? "T" : "N", &n, &m, &k, &alpha,
           b, &ldb, a, &lda, &beta, c, &ldc);
}

void sm_gemm(const SmGemm *gemm) {
    g_assert(MAX(MAX(gemm->m, gemm->n), gemm->k) <= INT_MAX);
    size_t n_tiles = gemm->n_tiles ? gemm->n_tiles : (size_t)omp_get_max_threads();
    Grid grid = choose_grid(gemm->m, gemm->n, n_tiles);
#pragma omp parallel for schedule(static)
    for (size_t tile = 0; tile < n_tiles; tile++) {
        size_t i = tile / grid.columns, j = tile % grid.columns;
        size_t row = cut(gemm->m, i, grid.rows, ROW_UNIT);
        size_t row_end = cut(gemm->m, i + 1, grid.rows, ROW_UNIT);
        size_t column = cut(gemm->n, j, grid.columns, COLUMN_UNIT);
        size_t column_end = cut(gemm->n, j + 1, grid.columns, COLUMN_UNIT);
        if (row < row_end && column < column_end)
            multiply_tile(gemm, row, row_end - row, column, column_end - column);
    }
}
