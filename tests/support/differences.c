#include "support/differences.h"

#include "base/random.h"

#include <math.h>

enum { MAX_PROBES = 16 };

static double slope_over(Objective objective, float *x, float step) {
    float centre = *x, above = centre + step, below = centre - step;
    *x = above;
    double rise = objective.evaluate(objective.data);
    *x = below;
    rise -= objective.evaluate(objective.data);
    *x = centre;
    return rise / ((double)above - below);
}

/* A long step suffers from curvature, and a short one from single precision. So the step is halved
 * until two fourth-order estimates agree to within `margin`, or as well as they ever do. */
static double slope_at(Objective objective, float *x, double margin) {
    double coarse = slope_over(objective, x, 0x1p-4f), last = NAN, best = NAN, best_gap = INFINITY;
    for (int halvings = 5; halvings <= 11 && best_gap > margin; halvings++) {
        double fine = slope_over(objective, x, ldexpf(1, -halvings));
        double estimate = (4 * fine - coarse) / 3;
        if (fabs(estimate - last) < best_gap) {
            best_gap = fabs(estimate - last);
            best = estimate;
        }
        coarse = fine;
        last = estimate;
    }
    return best;
}

double assert_gradient(Objective objective, float *x, const float *gradient, size_t n,
                       const char *what) {
    double size = 0, worst = 0;
    for (size_t i = 0; i < n; i++)
        size = fmax(size, fabsf(gradient[i]));
    for (size_t probe = 0; probe < MIN(n, MAX_PROBES); probe++) {
        size_t i = sm_random_permute(n, probe, n);
        double slope = slope_at(objective, x + i, objective.tolerance * size / 2);
        assert_within(gradient[i], slope, objective.tolerance * size, what);
        worst = fmax(worst, fabs(gradient[i] - slope) / size);
    }
    return worst;
}
