/* Reading a file's bytes from the front, within bounds. */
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

#define SM_CUT_SHORT "the file is cut short; download it again"
