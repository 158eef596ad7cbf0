/* What the tests of the kernels share. */
#pragma once
#include "kernels/dispatch.h"
#include "support/numeric.h"

/* A test whose body runs once per variant that this CPU supports, as `kernels`. */
#define KERNEL_TEST(test)                                                                          \
    static void test##_on(const SmKernels *kernels);                                               \
    TEST(test) {                                                                                   \
        for (const SmKernels *const *variant = sm_kernels_supported(); *variant; variant++) {      \
            describe_case("%s", (*variant)->name);                                                 \
            test##_on(*variant);                                                                   \
            release_arrays();                                                                      \
        }                                                                                          \
    }                                                                                              \
    static void test##_on(const SmKernels *kernels)

/* [n_rows][width]: 0 where dropped, 1 / (1 - rate) where kept. It comes from the dropout kernel,
 * which test_dropout.c checks, so the fused kernels must draw the same mask as that one. */
static inline float *dropout_mask(const SmKernels *kernels, size_t n_rows, size_t width,
                                  SmDropout dropout) {
    float *mask = nan_floats(n_rows * width);
    for (size_t i = 0; i < n_rows * width; i++)
        mask[i] = 1;
    kernels->dropout(mask, n_rows, width, dropout);
    return mask;
}
