/* Counter-based random numbers. A value depends on its key and counter alone, so there is no
 * generator state to save, and any rank or thread can compute any draw. */
#pragma once
#include <stdint.h>

/* 64 random bits. They also serve as the key of a further stream. */
uint64_t sm_random(uint64_t key, uint64_t counter);

/* The key of the stream with this name. */
uint64_t sm_random_named(uint64_t key, const char *name);

/* Uniform in [0, 1). */
double sm_random_uniform(uint64_t key, uint64_t counter);

/* Standard normal. */
double sm_random_normal(uint64_t key, uint64_t counter);

/* Element `index` of the key's permutation of [0, n), in constant memory. index < n. */
uint64_t sm_random_permute(uint64_t key, uint64_t index, uint64_t n);
