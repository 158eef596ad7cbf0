/* GELU(x) = x Phi(x), where Phi is the standard normal distribution function. */
#pragma once
#include "kernels/isa/vector.h"

/* Abramowitz and Stegun, 26.2.17: the tail is the density times a polynomial, to within 7.5e-8.
 * The backward pass needs that density too. */
INLINE Vector normal_cdf(Vector x, Vector *density) {
    Vector size = (Vector)((Bits)x & 0x7fffffffu);
    Vector t = 1.0f / (1.0f + 0.2316419f * size);
    Vector p = 1.330274429f * t - 1.821255978f;
    p = p * t + 1.781477937f;
    p = p * t - 0.356563782f;
    p = p * t + 0.319381530f;
    *density = power_of_two(x * (-0.5f * LOG2_E) * x - 1.32574806f); /* log2 of sqrt(2 pi) */
    Vector tail = *density * (p * t);
    return tail + where(x > 0, 1.0f - 2.0f * tail);
}

static void gelu_forward(float *y, const float *x, size_t n) {
#pragma GCC unroll 2
    for (size_t i = 0; i < n; i += LANES) {
        Vector in = load_some(x + i, n - i), density;
        store_some(y + i, in * normal_cdf(in, &density), n - i);
    }
}

static void gelu_backward(float *d, float *y, const float *x, size_t n) {
    for (size_t i = 0; i < n; i += LANES) {
        Vector in = load_some(x + i, n - i), dy = load_some(d + i, n - i), density;
        Vector cdf = normal_cdf(in, &density);
        store_some(y + i, in * cdf, n - i);
        store_some(d + i, dy * (cdf + in * density), n - i);
    }
}
