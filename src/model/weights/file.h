/* A file of named tensors: safetensors, or what torch.save writes. Its first bytes tell which. */
#pragma once
#include "base/error.h"

typedef struct SmWeightFile SmWeightFile;

SmWeightFile *sm_weight_file_open(const char *path, GError **error);
void sm_weight_file_free(SmWeightFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmWeightFile, sm_weight_file_free)

const char *sm_weight_file_path(const SmWeightFile *file);
bool sm_weight_file_has(const SmWeightFile *file, const char *name);

/* Reads a matrix, or with 0 rows a vector, widening 16-bit floats. Another shape is an error, and
 * so is a value that is not finite. */
bool sm_weight_file_read(const SmWeightFile *file, const char *name, size_t n_rows, size_t width,
                         float *values, GError **error);
