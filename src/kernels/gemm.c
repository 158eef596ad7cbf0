#include "kernels/gemm.h"

#include "base/arithmetic.h"
#include "kernels/compute.h"

typedef struct {
    size_t rows, columns;
} Grid;

/* Both operands of a tile are copied, so the grid with the least total edge copies least. */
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

typedef struct {
    const SmGemm *gemm;
    Grid grid;
    const SmBackend *backend;
    SmMatmulParts parts;
} Tiling;

static Tiling tiling_of(const SmGemm *gemm, const SmBackend *backend, size_t n_tiles) {
    Grid grid = choose_grid(gemm->m, gemm->n, n_tiles);
    while (backend->fallback &&
           !(backend->suits && backend->suits(gemm, gemm->m / grid.rows, gemm->n / grid.columns)))
        backend = backend->fallback;
    size_t n_halves = backend->n_halves;
    return (Tiling){gemm,
                    grid,
                    backend,
                    {n_halves, sm_divide_up(gemm->m, n_halves), gemm->n / n_halves,
                     sm_divide_up(gemm->k, n_halves)}};
}

static void multiply_tile(const SmCompute *compute, const Tiling *tiling, size_t index) {
    Grid grid = tiling->grid;
    SmMatmulParts parts = tiling->parts;
    size_t row_unit = tiling->gemm->a_is_transposed ? tiling->backend->transposed_row_unit
                                                    : tiling->backend->row_unit;
    size_t i = index / grid.columns, j = index % grid.columns;
    SmTile tile = {.row = cut(parts.m, i, grid.rows, row_unit),
                   .column = cut(parts.n, j, grid.columns, SM_TILE_COLUMN_UNIT)};
    tile.n_rows = cut(parts.m, i + 1, grid.rows, row_unit) - tile.row;
    tile.n_columns = cut(parts.n, j + 1, grid.columns, SM_TILE_COLUMN_UNIT) - tile.column;
    if (tile.n_rows > 0 && tile.n_columns > 0)
        tiling->backend->multiply_tile(tiling->gemm, parts, tile, sm_compute_scratch(compute));
}

void sm_gemm(const SmCompute *compute, const SmGemm *gemm) {
    g_assert(MAX(MAX(gemm->m, gemm->n), gemm->k) <= INT_MAX);
    size_t n_tiles = compute->n_tiles ? compute->n_tiles : (size_t)compute->n_threads;
    Tiling tiling = tiling_of(gemm, compute->backend, gemm->is_serial ? 1 : n_tiles);
    if (gemm->is_serial) {
        multiply_tile(compute, &tiling, 0);
        return;
    }
#pragma omp parallel for schedule(static) num_threads(compute->n_threads)
    for (size_t index = 0; index < n_tiles; index++)
        multiply_tile(compute, &tiling, index);
}
