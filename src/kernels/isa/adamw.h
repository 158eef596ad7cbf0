/* Clipping and an update in one pass over the weights. */
#pragma once
#include "kernels/kernels.h"

#include <math.h>

/* The moments of an unused embedding row decay towards denormal numbers, which are slow. */
static const float negligible = 1e-30f;

static void adamw(float *weights, float *m, float *v, const float *gradients, size_t n,
                  const SmAdamStep *step) {
    SmAdamStep s = *step;
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        float g = gradients[i] * s.gradient_scale + s.l2 * weights[i];
        float mean = s.beta1 * m[i] + s.gain1 * g;
        float square = s.beta2 * v[i] + s.gain2 * g * g;
        m[i] = fabsf(mean) < negligible ? 0 : mean;
        v[i] = square < negligible ? 0 : square;
        weights[i] = weights[i] * s.weight_retained -
                     s.step_size * mean / (sqrtf(square) * s.inv_root_bias2 + s.epsilon);
    }
}

static void adamax(float *weights, float *m, float *v, const float *gradients, size_t n,
                   const SmAdamStep *step) {
    SmAdamStep s = *step;
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        float g = gradients[i] * s.gradient_scale + s.l2 * weights[i];
        float mean = s.beta1 * m[i] + s.gain1 * g;
        float decayed = s.beta2 * v[i], size = fabsf(g) + s.epsilon;
        m[i] = fabsf(mean) < negligible ? 0 : mean;
        v[i] = decayed > size ? decayed : size;
        weights[i] -= s.step_size * mean / v[i];
    }
}
