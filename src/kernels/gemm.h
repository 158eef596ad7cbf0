/* Matrix products, cut into tiles that OpenMP threads hand to single-threaded BLAS. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* c[m][n] = a[m][k] b[k][n], all dense and row-major. */
typedef struct {
    size_t m, n, k;
    const float *a, *b;
    bool a_is_transposed, b_is_transposed; /* stored as [k][m], or as [n][k] */
    float *c;
    const float *bias; /* [n], added to each row; or NULL */
    bool accumulate;   /* adds to c; not with a bias */
    /* BLAS's last bits depend on the tiles. This cuts them by the shape alone, whatever the number
     * of threads. */
    bool fixed_tiles;
} SmGemm;

void sm_gemm(const SmGemm *gemm);
