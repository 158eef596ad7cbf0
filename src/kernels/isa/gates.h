/* The logistic function, and the small layers that gate a value with it or with ReLU. */
#pragma once
#include "kernels/isa/dropout.h"

INLINE Vector sigmoid(Vector x) {
    return 1.0f / (1.0f + power_of_two(-larger(splat(-60), x * LOG2_E)));
}

INLINE Vector hyperbolic_tangent(Vector x) {
    return 2.0f * sigmoid(2.0f * x) - 1.0f;
}

INLINE Vector rectified(Vector x) {
    return larger((Vector){0}, x);
}

static void relu_forward(float *x, size_t n) {
    for (size_t i = 0; i < n; i += LANES)
        store_some(x + i, rectified(load_some(x + i, n - i)), n - i);
}

static void relu_backward(float *d, const float *y, size_t n) {
    for (size_t i = 0; i < n; i += LANES)
        store_some(d + i, where(load_some(y + i, n - i) > 0, load_some(d + i, n - i)), n - i);
}

static void highway_forward(float *y, const float *x, const float *z, size_t width) {
    for (size_t i = 0; i < width; i += LANES) {
        size_t left = width - i;
        Vector h = rectified(load_some(z + i, left)), g = sigmoid(load_some(z + width + i, left));
        store_some(y + i, h + g * (load_some(x + i, left) - h), left);
    }
}

static void highway_backward(float *d, const float *x, float *z, size_t width) {
    for (size_t i = 0; i < width; i += LANES) {
        size_t left = width - i;
        Vector h = rectified(load_some(z + i, left)), g = sigmoid(load_some(z + width + i, left));
        Vector dy = load_some(d + i, left), d_h = dy * (1.0f - g);
        store_some(z + i, where(h > 0, d_h), left);
        store_some(z + width + i, d_h * g * (load_some(x + i, left) - h), left);
        store_some(d + i, dy * g, left);
    }
}

static void branch_forward(const SmBranchRows *rows, float *stream) {
    size_t width = rows->width;
    bool drops = rows->dropout.rate > 0, rectifies = rows->rectifies;
    for (size_t row = 0; row < rows->n_rows; row++, stream += width) {
        const float *x = rows->x + row * width;
        float scale = rows->scales[row] * kept_scale(rows->dropout);
        Mask mask = mask_of_row(rows->dropout, row);
        for (size_t i = 0; i < width; i += LANES) {
            Vector v = load_some(x + i, width - i);
            v = rectifies ? rectified(v) : v;
            v = drops ? where(mask_next(&mask), v) : v;
            store_some(stream + i, load_some(stream + i, width - i) + v * scale, width - i);
        }
    }
}

static void branch_backward(const SmBranchRows *rows, float *dx, const float *d_stream) {
    size_t width = rows->width;
    bool drops = rows->dropout.rate > 0, rectifies = rows->rectifies;
    for (size_t row = 0; row < rows->n_rows; row++, dx += width, d_stream += width) {
        const float *x = rows->x + row * width;
        float scale = rows->scales[row] * kept_scale(rows->dropout);
        Mask mask = mask_of_row(rows->dropout, row);
        for (size_t i = 0; i < width; i += LANES) {
            Vector d = load_some(d_stream + i, width - i) * scale;
            d = rectifies ? where(load_some(x + i, width - i) > 0, d) : d;
            store_some(dx + i, drops ? where(mask_next(&mask), d) : d, width - i);
        }
    }
}
