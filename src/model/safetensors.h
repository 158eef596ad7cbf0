/* The safetensors format: a JSON header, then raw little-endian arrays. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef struct SmSafetensors SmSafetensors;

SmSafetensors *sm_safetensors_open(const char *path, GError **error);
void sm_safetensors_free(SmSafetensors *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmSafetensors, sm_safetensors_free)

bool sm_safetensors_has(const SmSafetensors *file, const char *name);

/* Reads a matrix, or with 0 rows a vector, widening 16-bit floats. Another shape is an error. */
bool sm_safetensors_read(SmSafetensors *file, const char *name, size_t n_rows, size_t width,
                         float *values, GError **error);

typedef struct {
    const char *name;
    size_t n_rows, width; /* a vector has 0 rows */
    const float *values;
} SmNamedArray;

bool sm_safetensors_write(const char *path, const SmNamedArray *arrays, size_t n_arrays,
                          GError **error);
