/* Arrays whose element type is known only at run time. */
#pragma once
#include <stddef.h>

/* bf16 is the upper half of an fp32, rounded to the nearest. */
typedef enum { SM_FP32, SM_BF16, SM_INT8 } SmDtype;

static inline size_t sm_dtype_bytes(SmDtype dtype) {
    return (size_t)4 >> dtype;
}

/* In fp32 or bf16. `at` is NULL for an array that is left out. */
typedef struct {
    void *at;
    SmDtype dtype;
} SmValues;

static inline SmValues sm_fp32(const float *at) {
    return (SmValues){(void *)at, SM_FP32};
}

static inline SmValues sm_values_from(SmValues values, size_t first) {
    return (SmValues){values.at ? (char *)values.at + first * sm_dtype_bytes(values.dtype) : NULL,
                      values.dtype};
}

#define SM_ROWS_AHEAD ((size_t)8)

/* For the rows of a head or a block, which lie too far apart for the CPU's own prefetching. */
__attribute__((always_inline)) static inline void sm_fetch_row(SmValues row, size_t n) {
    for (size_t j = 0; j < n * sm_dtype_bytes(row.dtype); j += 64)
        __builtin_prefetch((const char *)row.at + j);
}
