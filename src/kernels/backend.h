/* A backend multiplies matrices, one piece at a time on the calling thread. */
#pragma once
#include "kernels/blocks.h"
#include "kernels/gemm.h"

enum { SM_MATMUL_SCRATCH_BYTES = 2 << 20 }; /* one huge page, so it fills cache sets evenly */

enum { SM_TILE_COLUMN_UNIT = 16 }; /* tiles start on multiples of it */

/* A matmul cut into 1 x 1 parts, or into 2 x 2 for one level of Strassen's method. */
typedef struct {
    size_t n_halves; /* 1 or 2 */
    size_t m, n, k;  /* of the first part; the others may be shorter in m and k */
} SmMatmulParts;

typedef struct {
    size_t row, n_rows, column, n_columns;
} SmTile;

typedef struct SmBackend SmBackend;
struct SmBackend {
    const char *name;
    bool (*runs_here)(void); /* NULL if it runs anywhere */
    /* Whether this CPU has instructions that make it the default for a precision. May be NULL. */
    bool (*excels_at)(SmDtype dtype);
    char *(*describe)(void); /* its library; may be NULL */

    /* For linear layers. NULL means the portable kernel, or in fp32, sm_gemm. */
    const SmBlockKernel *(*blocks_for)(SmDtype dtype);

    /* Whether it takes the matmul, in tiles of about this size. If not, or if this is NULL, the
     * fallback is asked. */
    bool (*suits)(const SmGemm *gemm, size_t tile_rows, size_t tile_columns);
    const SmBackend *fallback;
    size_t n_halves;
    size_t row_unit, transposed_row_unit; /* tiles start on multiples of one of these */
    /* Computes the same tile of every part of c. */
    void (*multiply_tile)(const SmGemm *gemm, SmMatmulParts parts, SmTile tile, float *scratch);
};

extern const SmBackend sm_backend_blas;
extern const SmBackend sm_backend_onednn; /* in a build that has it */

/* Our own, for AVX2. The second takes 7/8 of the multiplications. Row i of c then shares its
 * rounding error, and any NaN, with row i + m / 2, and columns likewise. No bit depends on where
 * tiles start. */
extern const SmBackend sm_backend_packed, sm_backend_strassen;
