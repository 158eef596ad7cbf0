/* Convolutions along a sequence of words, and along a word's characters. */
#pragma once
#include "kernels/isa/vector.h"
#include "kernels/kernels.h"

static void convolve(float *y, const float *x, const float *taps, size_t n_rows, size_t width,
                     size_t n_taps, bool is_mirrored) {
    size_t reach = n_taps / 2;
    for (size_t row = 0; row < n_rows; row++, y += width) {
        size_t first = row < reach ? reach - row : 0;
        size_t end = n_rows - row + reach < n_taps ? n_rows - row + reach : n_taps;
        for (size_t i = 0; i < width; i += LANES) {
            Vector sum = {0};
            for (size_t k = first; k < end; k++)
                sum += load_some(taps + (is_mirrored ? n_taps - 1 - k : k) * width + i, width - i) *
                       load_some(x + (row + k - reach) * width + i, width - i);
            store_some(y + i, sum, width - i);
        }
    }
}

static void add_column_dots(float *sums, const float *x, const float *y, size_t n_rows,
                            size_t width) {
    for (size_t row = 0; row < n_rows; row++, x += width, y += width)
        for (size_t i = 0; i < width; i += LANES) {
            size_t left = width - i;
            store_some(sums + i,
                       load_some(sums + i, left) + load_some(x + i, left) * load_some(y + i, left),
                       left);
        }
}

static void pool_characters(const SmCharacterFilters *filters, const uint8_t *characters,
                            size_t n_places, float *y, float *winners) {
    size_t n = filters->n_filters, n_taps = filters->n_taps;
    for (size_t i = 0; i < n; i += LANES) {
        Vector best = {0}, winner = splat(-1);
        for (size_t place = 0; place < n_places; place++) {
            Vector sum = load_some(filters->bias + i, n - i);
            for (size_t k = 0; k < n_taps; k++)
                sum += load_some(filters->responses + (characters[place + k] * n_taps + k) * n + i,
                                 n - i);
            winner += where(sum > best, (float)place - winner);
            best = larger(best, sum);
        }
        store_some(y + i, best, n - i);
        store_some(winners + i, winner, n - i);
    }
}
