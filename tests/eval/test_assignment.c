#include "eval/coref/assignment.h"

#include "base/random.h"
#include "support/check.h"

#include <math.h>

enum { MAX_SIDE = 7 };

static double try_all(double weights[MAX_SIDE][MAX_SIDE], size_t n_rows, unsigned taken) {
    if (n_rows == 0)
        return 0;
    double best = try_all(weights, n_rows - 1, taken);
    for (unsigned c = 0; c < MAX_SIDE; c++)
        if (weights[n_rows - 1][c] > 0 && !(taken >> c & 1))
            best =
                fmax(best, weights[n_rows - 1][c] + try_all(weights, n_rows - 1, taken | 1U << c));
    return best;
}

TEST(equals_exhaustive_search) {
    for (uint64_t seed = 0, draw = 0; seed < 2000; seed++) {
        size_t n_rows = 1 + seed % MAX_SIDE, n_columns = 1 + seed / MAX_SIDE % MAX_SIDE,
               n_edges = 0;
        double density = sm_random_uniform(seed, draw++), weights[MAX_SIDE][MAX_SIDE] = {{0}};
        SmEdge edges[MAX_SIDE * MAX_SIDE];
        for (size_t r = 0; r < n_rows; r++)
            for (size_t c = 0; c < n_columns; c++)
                if (sm_random_uniform(seed, draw++) < density) {
                    uint64_t n_levels = seed % 2 ? 3 : 1000; /* few levels make ties */
                    weights[r][c] = (double)(1 + sm_random(seed, draw++) % n_levels) / 7;
                    edges[n_edges++] = (SmEdge){r, c, weights[r][c]};
                }
        double weight = sm_assignment_weight(edges, n_edges, n_rows, n_columns);
        assert_true(fabs(weight - try_all(weights, n_rows, 0)) < 1e-9);
    }
}

/* A dense matrix for this graph would take 80 GB. */
TEST(solves_one_long_chain) {
    const size_t n = 100000;
    g_autofree SmEdge *edges = g_new(SmEdge, 2 * n);
    for (size_t i = 0; i < 2 * n; i++)
        edges[i] = (SmEdge){i / 2, (i + 1) / 2, 0.5};
    assert_true(sm_assignment_weight(edges, 2 * n, n, n + 1) == 0.5 * (double)n);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equals_exhaustive_search),
        cmocka_unit_test(solves_one_long_chain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
