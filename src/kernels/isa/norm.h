/* Dropout, the residual sum and LayerNorm, done together while a row is in cache. */
#pragma once
#include "kernels/isa/dropout.h"

#include <math.h>

static void norm_forward(const SmNormRows *rows, float *y, const float *residual) {
    size_t width = rows->width;
    const float *gain = rows->gain, *shift = rows->shift;
    float scale = kept_scale(rows->dropout);
    bool drops = rows->dropout.rate > 0;
    for (size_t row = 0; row < rows->n_rows; row++, y += width) {
        float *z = rows->normal + row * width;
        Mask mask = mask_of_row(rows->dropout, row);
        Vector sum = {0}, squares = {0};
        for (size_t i = 0; i < width; i += LANES) {
            Vector v = load_some(z + i, width - i);
            if (drops)
                v = where(mask_next(&mask), v * scale);
            if (residual)
                v += load_some(residual + row * width + i, width - i);
            store_some(z + i, v, width - i);
            sum += v;
        }
        float mean = lane_sum(sum) / (float)width;
        for (size_t i = 0; i < width; i += LANES) {
            Ints is_real = (Ints)lane_numbers() < (int32_t)(width - i);
            Vector centred = where(is_real, load_some(z + i, width - i) - mean);
            squares += centred * centred;
        }
        float inv_sigma = 1 / sqrtf(lane_sum(squares) / (float)width + rows->epsilon);
        rows->inv_sigma[row] = inv_sigma;
        for (size_t i = 0; i < width; i += LANES) {
            size_t left = width - i;
            Vector normal = (load_some(z + i, left) - mean) * inv_sigma;
            store_some(z + i, normal, left);
            store_some(y + i, normal * load_some(gain + i, left) + load_some(shift + i, left),
                       left);
        }
    }
}

/* With g = gain dy: dz = (g - mean(g) - normal mean(g normal)) / sigma. */
static void norm_backward(const SmNormRows *rows, float *d, float *dx, float *d_affine) {
    size_t width = rows->width;
    const float *gain = rows->gain;
    float *d_gain = d_affine, *d_shift = d_affine + width, scale = kept_scale(rows->dropout);
    memset(d_affine, 0, 2 * width * sizeof *d_affine);
    for (size_t row = 0; row < rows->n_rows; row++, d += width) {
        const float *normals = rows->normal + row * width;
        Vector sum = {0}, weighted_sum = {0};
        for (size_t i = 0; i < width; i += LANES) {
            size_t left = width - i;
            Vector dy = load_some(d + i, left), normal = load_some(normals + i, left);
            Vector g = dy * load_some(gain + i, left);
            sum += g;
            weighted_sum += g * normal;
            store_some(d_gain + i, load_some(d_gain + i, left) + dy * normal, left);
            store_some(d_shift + i, load_some(d_shift + i, left) + dy, left);
        }
        float mean = lane_sum(sum) / (float)width, slope = lane_sum(weighted_sum) / (float)width;
        float inv_sigma = rows->inv_sigma[row];
        Mask mask = mask_of_row(rows->dropout, row);
        for (size_t i = 0; i < width; i += LANES) {
            size_t left = width - i;
            Vector g = load_some(d + i, left) * load_some(gain + i, left);
            Vector dz = (g - mean - load_some(normals + i, left) * slope) * inv_sigma;
            store_some(d + i, dz, left);
            if (dx)
                store_some(dx + row * width + i, where(mask_next(&mask), dz * scale), left);
        }
    }
}
