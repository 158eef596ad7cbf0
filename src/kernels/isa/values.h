/* Loads and stores for arrays in fp32 or bf16. Arithmetic is always in fp32. */
#pragma once
#include "kernels/isa/vector.h"
#include "kernels/values.h"

typedef uint16_t Halves __attribute__((vector_size(2 * LANES)));

/* Ties go to even. A NaN stays one, though rounding could carry out of it. */
INLINE Halves round_to_bf16(Vector v) {
    Bits bits = (Bits)v, is_nan = (Bits)((Ints)(bits & 0x7fffffffu) > 0x7f800000);
    Bits rounded = ((bits + 0x7fffu + (bits >> 16 & 1u)) | is_nan) >> 16;
#ifdef __AVX512F__ /* here and below, GCC would convert half a vector at a time */
    return (Halves)_mm512_cvtepi32_epi16((__m512i)rounded);
#else
    return __builtin_convertvector(rounded, Halves);
#endif
}

INLINE Vector widen_bf16(Halves halves) {
#ifdef __AVX512F__
    return (Vector)((Bits)_mm512_cvtepu16_epi32((__m256i)halves) << 16);
#else
    return (Vector)(__builtin_convertvector(halves, Bits) << 16);
#endif
}

/* As load_some, from element i on. A whole vector has its own variable, which then stays in a
 * register. */
INLINE Vector load_values(SmValues from, size_t i, size_t n_left) {
    if (from.dtype == SM_FP32)
        return load_some((const float *)from.at + i, n_left);
    if (__builtin_expect(n_left >= LANES, 1)) {
        Halves whole;
        memcpy(&whole, (const uint16_t *)from.at + i, sizeof whole);
        return widen_bf16(whole);
    }
    Halves part = {0};
    memcpy(&part, (const uint16_t *)from.at + i, n_left * sizeof(uint16_t));
    return widen_bf16(part);
}

INLINE void store_values(SmValues to, size_t i, Vector v, size_t n_left) {
    if (to.dtype == SM_FP32) {
        store_some((float *)to.at + i, v, n_left);
    } else if (__builtin_expect(n_left >= LANES, 1)) {
        Halves whole = round_to_bf16(v);
        memcpy((uint16_t *)to.at + i, &whole, sizeof whole);
    } else {
        Halves part = round_to_bf16(v);
        memcpy((uint16_t *)to.at + i, &part, n_left * sizeof(uint16_t));
    }
}

static void convert(SmValues to, SmValues from, size_t n) {
    if (to.dtype == from.dtype) {
        memmove(to.at, from.at, n * sm_dtype_bytes(to.dtype));
        return;
    }
    for (size_t i = 0; i < n; i += LANES)
        store_values(to, i, load_values(from, i, n - i), n - i);
}
