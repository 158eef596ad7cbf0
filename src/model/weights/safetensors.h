/* The safetensors format: a JSON header, then raw little-endian arrays. */
#pragma once
#include "model/weights/stored.h"

bool sm_safetensors_recognize(SmByteSpan file);

/* For a file that was recognised. The caller adds its path to the error. */
bool sm_safetensors_index(SmByteSpan file, SmStoredTensors *stored, GError **error);

typedef struct {
    const char *name;
    size_t n_rows, width; /* a vector has 0 rows */
    const float *values;
} SmNamedArray;

bool sm_safetensors_write(const char *path, const SmNamedArray *arrays, size_t n_arrays,
                          GError **error);
