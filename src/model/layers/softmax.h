/* Softmax over a few values that lie `stride` apart. */
#pragma once
#include <stddef.h>

/* In place. */
void sm_softmax(float *x, size_t n, size_t stride);

/* Turns d from the gradient of the probabilities p into that of their scores. */
void sm_softmax_backward(float *d, const float *p, size_t n, size_t stride);

double sm_log_sum_exp(const float *x, size_t n, size_t stride);
