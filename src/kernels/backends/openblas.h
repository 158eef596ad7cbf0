/* Keeps clear of OpenBLAS's faults. With another BLAS, these do nothing. */
#pragma once
#include "base/error.h"

#define SM_OPENBLAS_NO_ROOM "ulimit -v leaves no room for OpenBLAS's buffer of 128 MiB"

/* Whether one more buffer could be mapped. It works before any library is initialised. */
bool sm_openblas_has_room(void);

/* Fails if `ulimit -v` leaves no room for a buffer. */
bool sm_openblas_prepare(GError **error);

/* These enclose each product. A thread waits while all buffers are taken. */
void sm_openblas_enter(void);
void sm_openblas_leave(void);

/* The name of the kernels that it chose, unless they are for AVX-512; or else NULL. Before 0.3.25
 * it takes a CPU that it does not know, such as Emerald Rapids, for one with SSE3. */
const char *sm_openblas_narrow_kernels(void);
