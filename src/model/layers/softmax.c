#include "model/layers/softmax.h"

#include <glib.h>
#include <math.h>

/* Keeps products of probabilities clear of denormal numbers, which are slow. */
static const float LOWEST_EXPONENT = -40;

static float largest_of(const float *x, size_t n, size_t stride) {
    float largest = x[0];
    for (size_t i = 1; i < n; i++)
        largest = MAX(largest, x[i * stride]);
    return largest;
}

void sm_softmax(float *x, size_t n, size_t stride) {
    float largest = largest_of(x, n, stride), sum = 0;
    for (size_t i = 0; i < n * stride; i += stride)
        sum += x[i] = x[i] - largest < LOWEST_EXPONENT ? 0 : expf(x[i] - largest);
    for (size_t i = 0; i < n * stride; i += stride)
        x[i] /= sum;
}

void sm_softmax_backward(float *d, const float *p, size_t n, size_t stride) {
    float mean = 0;
    for (size_t i = 0; i < n * stride; i += stride)
        mean += p[i] * d[i];
    for (size_t i = 0; i < n * stride; i += stride)
        d[i] = p[i] * (d[i] - mean);
}

double sm_log_sum_exp(const float *x, size_t n, size_t stride) {
    double largest = largest_of(x, n, stride), sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += exp(x[i * stride] - largest);
    return largest + log(sum);
}
