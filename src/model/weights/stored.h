/* What the reader of a weight format finds: where each tensor lies. Nothing here is trusted; shapes
 * and bounds are checked when a tensor is read. */
#pragma once
#include "base/error.h"

#include <stdint.h>
#include <string.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

typedef struct {
    const char *at;
    size_t size;
} SmByteSpan;

/* Moves the first n bytes of *rest to *taken, or returns false if there are fewer. */
bool sm_bytes_take(SmByteSpan *rest, uint64_t n, SmByteSpan *taken);

/* The same for a little-endian number of up to 8 bytes. */
bool sm_bytes_take_number(SmByteSpan *rest, size_t n_bytes, uint64_t *number);

bool sm_bytes_start_with(SmByteSpan bytes, const char *prefix);

/* A map that owns its names. Unlike a hash table, no choice of names makes it slow. */
GTree *sm_name_tree_new(GDestroyNotify free_value);

#define SM_CUT_SHORT "the file is cut short; download it again"

enum { SM_MAX_STORED_DIMS = 8 };

typedef struct {
    const char *dtype; /* as safetensors names it */
    SmByteSpan storage;
    size_t n_dims;
    uint64_t shape[SM_MAX_STORED_DIMS];
    /* A view of the storage, counted in elements. Any other tensor fills it, row by row. */
    bool is_view;
    uint64_t offset, strides[SM_MAX_STORED_DIMS];
} SmStoredTensor;

typedef struct {
    GTree *tensors;    /* name -> SmStoredTensor, both freed with g_free */
    GPtrArray *blocks; /* memory that the tensors point into, beside the file; likewise */
} SmStoredTensors;

void sm_stored_add(SmStoredTensors *stored, const char *name, const SmStoredTensor *tensor);
