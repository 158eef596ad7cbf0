/* What the targets for weight files share. */
#pragma once
#include "fuzz/fuzz.h"
#include "model/weights/stored.h"

#include <math.h>

/* Asks for the shape that the tensor has, if that is small. */
static inline gboolean fuzz_read_tensor(G_GNUC_UNUSED void *name, void *value,
                                        G_GNUC_UNUSED void *data) {
    enum { MAX_EDGE = 32 };
    const SmStoredTensor *tensor = value;
    size_t n_rows = tensor->n_dims == 2 ? MIN(tensor->shape[0], MAX_EDGE) : 0;
    size_t width = CLAMP(tensor->shape[tensor->n_dims == 2], 1, MAX_EDGE);
    size_t n_values = MAX(n_rows, 1) * width;
    g_autofree float *values = g_new(float, n_values);
    GError *error = NULL;
    if (fuzz_outcome(sm_stored_read(tensor, n_rows, width, values, &error), &error))
        for (size_t i = 0; i < n_values; i++)
            g_assert(isfinite(values[i]));
    return FALSE;
}

static inline void fuzz_tensors(bool (*index)(SmByteSpan, SmStoredTensors *, GError **),
                                SmByteSpan file) {
    g_auto(SmStoredTensors) stored = sm_stored_empty();
    GError *error = NULL;
    if (fuzz_outcome(index(file, &stored, &error), &error))
        g_tree_foreach(stored.tensors, fuzz_read_tensor, NULL);
}
