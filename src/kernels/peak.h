/* What this process's threads can do, in floating-point operations a second. */
#pragma once
#include "kernels/kernels.h"

/* Multiply-adds from registers: the median of a few short rounds. */
double sm_measure_peak_flops(const SmKernels *kernels);

/* A matrix product of a typical size for an encoder. */
double sm_measure_gemm_flops(void);

/* Sorts the rates. */
double sm_median_rate(double *rates, size_t n);
