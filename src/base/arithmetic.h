/* Whole-number helpers. It includes no library, so the kernel variants may use it. */
#pragma once
#include <stddef.h>

static inline size_t sm_divide_up(size_t n, size_t unit) {
    return (n + unit - 1) / unit;
}

static inline size_t sm_round_up(size_t n, size_t unit) {
    return sm_divide_up(n, unit) * unit;
}
