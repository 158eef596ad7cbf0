/* Chooses the kernels for this CPU, and sets up the threads that run them. */
#pragma once
#include "base/error.h"
#include "kernels/kernels.h"

/* The variants that this CPU can run, best first, ending with NULL. */
const SmKernels *const *sm_kernels_supported(void);

/* Whether this CPU runs the methods of gemm.h other than BLAS. */
bool sm_kernels_can_pack_products(void);

/* The best variant, or the one that SPANMIX_KERNELS names. Also chooses how matrices are
 * multiplied, unless SPANMIX_PRODUCTS says. */
const SmKernels *sm_kernels_select(GError **error);

/* The layers split their work over this many threads, each of which calls BLAS on its own. */
void sm_kernels_set_threads(int n_threads);
