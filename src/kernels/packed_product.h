/* Our own large matrix product, for AVX2, where it beats BLAS (bench/products.c). */
#pragma once
#include "kernels/gemm.h"

enum { SM_PRODUCT_SCRATCH_BYTES = 2 << 20 }; /* one huge page, so it fills cache sets evenly */

/* A product cut into 1 x 1 parts, or into 2 x 2 for one level of Strassen's method. */
typedef struct {
    size_t n_halves; /* 1 or 2 */
    size_t m, n, k;  /* of the first part; the others may be shorter in m and k */
} SmProductParts;

typedef struct {
    size_t row, n_rows, column, n_columns;
} SmTile;

/* Computes the same tile of every part of c. The matrices may have any number of rows as they are
 * stored, but each part's width must be a multiple of 16. Tiles start on a multiple of 16 columns
 * and 6 rows, or 48 rows if a is transposed; no bit depends on where. */
void sm_packed_product(const SmGemm *gemm, SmProductParts parts, SmTile tile, float *scratch);
