#include "support/differences.h"

#include "base/random.h"

#include <math.h>

enum { MAX_PROBES = 24 };

/* Single precision needs a long step, which a fourth-order formula allows. */
static const float STEP = 1.0f / 64;

static double slope_over(Objective objective, float *x, float step) {
    float centre = *x, above = centre + step, below = centre - step;
    *x = above;
    double rise = objective.evaluate(objective.data);
    *x = below;
    rise -= objective.evaluate(objective.data);
    *x = centre;
    return rise / ((double)above - below);
}

double assert_gradient(Objective objective, float *x, const float *gradient, size_t n,
                       const char *what) {
    double size = 0, worst = 0;
    for (size_t i = 0; i < n; i++)
        size = fmax(size, fabsf(gradient[i]));
    for (size_t probe = 0; probe < MIN(n, MAX_PROBES); probe++) {
        size_t i = sm_random_permute(n, probe, n);
        double slope =
            (4 * slope_over(objective, x + i, STEP) - slope_over(objective, x + i, 2 * STEP)) / 3;
        assert_within(gradient[i], slope, objective.tolerance * size, what);
        worst = fmax(worst, fabs(gradient[i] - slope) / size);
    }
    return worst;
}
