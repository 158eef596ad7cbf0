/* The masks' statistics. Draws are seeded, and the margins are in standard deviations. */
#include "support/kernels.h"

#include <math.h>

static const size_t ROWS = 600, WIDTH = 391;

KERNEL_TEST(values_are_dropped_or_scaled) {
    for (size_t width = 1; width < 36; width++) {
        SmDropout dropout = {random_keys(3), 7, 0.25f};
        const float *x = random_floats(3 * width, 1);
        const float *wide_mask = dropout_mask(kernels, 3, WIDTH, dropout);
        float *y = copy_floats(x, 3 * width);
        kernels->dropout(y, 3, width, dropout);
        for (size_t i = 0; i < 3 * width; i++) {
            double wanted = wide_mask[i / width * WIDTH + i % width] != 0 ? x[i] / 0.75 : 0;
            assert_within(y[i], wanted, 2e-7 * fabs(wanted), "a value");
        }
    }
}

KERNEL_TEST(a_rate_of_zero_needs_no_keys_and_drops_nothing) {
    const float *x = random_floats(ROWS * WIDTH, 1);
    float *y = copy_floats(x, ROWS * WIDTH);
    kernels->dropout(y, ROWS, WIDTH, (SmDropout){0});
    assert_memory_equal(x, y, ROWS * WIDTH * sizeof *x);
}

/* The number dropped among n values, as a standard score. */
static double drop_score(const float *mask, size_t n, size_t stride, double rate) {
    double excess = 0;
    for (size_t i = 0; i < n; i++)
        excess += (mask[i * stride] == 0) - rate;
    return excess / sqrt((double)n * rate * (1 - rate));
}

KERNEL_TEST(the_rate_holds_overall_and_in_each_row_and_column) {
    static const float rates[] = {0.02f, 0.1f, 0.5f, 0.9f};
    for (size_t r = 0; r < G_N_ELEMENTS(rates); r++) {
        float rate = rates[r];
        describe_case("%s, rate %g", kernels->name, rate);
        const float *mask =
            dropout_mask(kernels, ROWS, WIDTH, (SmDropout){random_keys(ROWS), 0, rate});
        assert_within(drop_score(mask, ROWS * WIDTH, 1, rate), 0, 4, "the overall score");

        /* Counts vary as binomials do, neither more nor less. */
        double rows = 0, columns = 0, n_rows = (double)ROWS, n_columns = (double)WIDTH;
        for (size_t i = 0; i < ROWS; i++)
            rows += pow(drop_score(mask + i * WIDTH, WIDTH, 1, rate), 2);
        for (size_t i = 0; i < WIDTH; i++)
            columns += pow(drop_score(mask + i, ROWS, WIDTH, rate), 2);
        assert_within(rows, n_rows, 4 * sqrt(2 * n_rows), "the rows' chi-square");
        assert_within(columns, n_columns, 4 * sqrt(2 * n_columns), "the columns' chi-square");
    }
}

static void assert_uncorrelated(const float *a, const float *b, size_t n, double rate) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += ((a[i] == 0) - rate) * ((b[i] == 0) - rate);
    assert_within(sum / (rate * (1 - rate) * sqrt((double)n)), 0, 4.5, "the correlation's score");
}

KERNEL_TEST(rows_columns_and_sites_are_independent) {
    static const uint32_t distances[] = {1, 2, 3, 4, 8, 16, 32, 64};
    const float rate = 0.1f;
    uint32_t *keys = random_keys(ROWS);
    for (uint32_t i = 0; i < ROWS / 2; i++)
        keys[i] = i; /* keys need not be random */
    const float *mask = dropout_mask(kernels, ROWS, WIDTH, (SmDropout){keys, 0, rate});
    size_t n = ROWS * WIDTH;
    for (size_t i = 0; i < G_N_ELEMENTS(distances); i++) {
        uint32_t d = distances[i];
        describe_case("%s, columns %u apart", kernels->name, d);
        assert_uncorrelated(mask, mask + d, n - d, rate);
        describe_case("%s, rows %u apart", kernels->name, d);
        assert_uncorrelated(mask, mask + d * WIDTH, n - d * WIDTH, rate);
        describe_case("%s, diagonal neighbours %u apart", kernels->name, d);
        assert_uncorrelated(mask, mask + d * (WIDTH + 1), n - d * (WIDTH + 1), rate);
        for (uint32_t site = d; site <= 4096 * d; site *= 4096) {
            describe_case("%s, sites %u apart", kernels->name, site);
            const float *other = dropout_mask(kernels, ROWS, WIDTH, (SmDropout){keys, site, rate});
            assert_uncorrelated(mask, other, n, rate);
        }
    }
}

KERNEL_TEST(masks_are_the_same_on_every_variant_and_from_any_row) {
    const uint32_t *keys = random_keys(ROWS);
    const float *whole =
        dropout_mask(sm_kernels_supported()[0], ROWS, WIDTH, (SmDropout){keys, 5, 0.1f});
    const float *rest = dropout_mask(kernels, ROWS - 7, WIDTH, (SmDropout){keys + 7, 5, 0.1f});
    assert_memory_equal(whole + 7 * WIDTH, rest, (ROWS - 7) * WIDTH * sizeof *rest);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_dropped_or_scaled),
        cmocka_unit_test(a_rate_of_zero_needs_no_keys_and_drops_nothing),
        cmocka_unit_test(the_rate_holds_overall_and_in_each_row_and_column),
        cmocka_unit_test(rows_columns_and_sites_are_independent),
        cmocka_unit_test(masks_are_the_same_on_every_variant_and_from_any_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
