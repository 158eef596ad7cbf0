/* Matrix products, cut into tiles that OpenMP threads hand to single-threaded BLAS. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* c[m][n] = a[m][k] b[k][n], all dense and row-major. */
typedef struct {
    size_t m, n, k;
    const float *a, *b;
    float *c;
    const float *bias;                     /* [n], added to each row; or NULL */
    bool a_is_transposed, b_is_transposed; /* stored as [k][m], or as [n][k] */
    bool accumulate;                       /* adds to c; not with a bias */
    /* 0 means one per thread. BLAS's last bits depend on the tiles, so a fixed number gives the
     * same result on any number of threads. */
    size_t n_tiles;
} SmGemm;

void sm_gemm(const SmGemm *gemm);
