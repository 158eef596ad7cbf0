/* y = x W' + b, with W[n_out][n_in] as PyTorch stores it. */
#pragma once
#include "model/params.h"
#include "model/pass.h"

typedef struct {
    size_t n_in, n_out;
    size_t weight, bias; /* offsets */
} SmLinear;

/* Declares NAME.weight and NAME.bias. */
SmLinear sm_linear_declare(SmParams *params, size_t n_in, size_t n_out, const char *name);

void sm_linear_forward(const SmLinear *linear, const SmPass *pass, float *y, const float *x,
                       size_t n_rows);

/* dx is overwritten, or with `add` added to. */
void sm_linear_backward_input(const SmLinear *linear, const SmPass *pass, float *dx, bool add,
                              const float *dy, size_t n_rows);

/* `partials` has room for [sm_row_blocks(n_rows)][n_out]. */
void sm_linear_backward_weights(const SmLinear *linear, const SmPass *pass, const float *dy,
                                const float *x, size_t n_rows, float *partials);
