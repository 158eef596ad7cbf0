/* Finite-difference checks of gradients. */
#pragma once
#include "support/numeric.h"

typedef struct {
    double (*evaluate)(void *data);
    void *data;
    double tolerance;
} Objective;

/* Moves up to 16 of x[n], spread over the array, and fails unless the objective's slopes match
 * the gradient relative to its largest element. Returns the error, and leaves x as it was. */
double assert_gradient(Objective objective, float *x, const float *gradient, size_t n,
                       const char *what);
