/* Tiled matrix products, against double precision. */
#include "kernels/gemm.h"
#include "support/kernels.h"

typedef enum { OVERWRITE, ADD_BIAS, ACCUMULATE } Mode;

static double *product_of(const SmGemm *g, const float *old_c) {
    double *c = g->accumulate ? as_doubles(old_c, g->m * g->n) : zero_doubles(g->m * g->n);
    for (size_t i = 0; i < g->m; i++)
        for (size_t j = 0; j < g->n; j++) {
            c[i * g->n + j] += g->bias ? g->bias[j] : 0;
            for (size_t p = 0; p < g->k; p++)
                c[i * g->n + j] += (double)g->a[g->a_is_transposed ? p * g->m + i : i * g->k + p] *
                                   g->b[g->b_is_transposed ? j * g->k + p : p * g->n + j];
        }
    return c;
}

static void check_product(SmGemm gemm, Mode mode) {
    static const size_t tile_counts[] = {0, 1, 2, 3, 4, 7, 12, 64};
    size_t n = gemm.m * gemm.n;
    gemm.a = random_floats(gemm.m * gemm.k, 1);
    gemm.b = random_floats(gemm.k * gemm.n, 1);
    gemm.bias = mode == ADD_BIAS ? random_floats(gemm.n, 1) : NULL;
    gemm.accumulate = mode == ACCUMULATE;
    const float *old_c = gemm.accumulate ? random_floats(n, 1) : nan_floats(n);
    const double *wanted = product_of(&gemm, old_c);
    static const int thread_counts[] = {1, 2, 5};
    const float *first[G_N_ELEMENTS(tile_counts)];
    for (size_t t = 0; t < G_N_ELEMENTS(thread_counts); t++) {
        sm_kernels_set_threads(thread_counts[t]);
        for (size_t i = 0; i < G_N_ELEMENTS(tile_counts); i++) {
            describe_case("%zu x %zu x %zu, transposes %d%d, mode %d, %zu tiles, %d threads",
                          gemm.m, gemm.n, gemm.k, gemm.a_is_transposed, gemm.b_is_transposed, mode,
                          tile_counts[i], thread_counts[t]);
            gemm.n_tiles = tile_counts[i];
            gemm.c = copy_floats(old_c, n);
            sm_gemm(&gemm);
            assert_close(gemm.c, wanted, n, 3e-6, "c");
            if (t == 0)
                first[i] = gemm.c;
            else if (gemm.n_tiles)
                assert_memory_equal(gemm.c, first[i], n * sizeof *gemm.c);
        }
    }
    release_arrays();
}

TEST(products_agree_and_fixed_tiles_fix_the_bits) {
    static const SmGemm shapes[] = {{.m = 1, .n = 1, .k = 1},   {.m = 1, .n = 70, .k = 5},
                                    {.m = 50, .n = 2, .k = 33}, {.m = 13, .n = 17, .k = 19},
                                    {.m = 48, .n = 64, .k = 1}, {.m = 101, .n = 83, .k = 300}};
    for (size_t s = 0; s < G_N_ELEMENTS(shapes); s++)
        for (int transposes = 0; transposes < 4; transposes++)
            for (Mode mode = OVERWRITE; mode <= ACCUMULATE; mode++) {
                SmGemm gemm = shapes[s];
                gemm.a_is_transposed = transposes & 1;
                gemm.b_is_transposed = transposes & 2;
                check_product(gemm, mode);
            }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_agree_and_fixed_tiles_fix_the_bits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
