/* A tile of a matmul, as the arguments of a row-major sgemm. */
#pragma once
#include "kernels/backend.h"

/* c = a b + beta c. */
typedef struct {
    char a_form, b_form; /* 'T' if it is transposed, or 'N' */
    int m, n, k, a_stride, b_stride, c_stride;
    const float *a, *b;
    float *c, beta;
} SmBlasCall;

/* Also writes the bias into the tile, which the call then adds to. */
SmBlasCall sm_blas_begin_tile(const SmGemm *gemm, SmTile tile);
