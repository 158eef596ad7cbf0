/* What every fuzz target includes. A target checks its invariants with g_assert. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* Each target defines this, and returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes);

/* A path in a folder that is removed at exit. The string lives until then too. */
const char *fuzz_path(const char *name);

/* Writes the bytes there, making parent folders, and returns the path. */
const char *fuzz_file(const char *name, const void *bytes, size_t n_bytes);

/* Aborts unless the call either succeeded without an error or refused its input with one. Clears
 * the error and returns `succeeded`. */
bool fuzz_outcome(bool succeeded, GError **error);
