#include "kernels/dispatch.h"

#include "kernels/gemm.h"

#include <omp.h>
#include <string.h>

extern const SmKernels sm_kernels_portable, sm_kernels_avx2, sm_kernels_avx512;

/* NULL with another BLAS. Those run on one thread when called from an OpenMP team. */
extern void openblas_set_num_threads(int n_threads) __attribute__((weak));

const SmKernels *const *sm_kernels_supported(void) {
#ifdef __x86_64__
    static const SmKernels *const all[] = {&sm_kernels_avx512, &sm_kernels_avx2,
                                           &sm_kernels_portable, NULL};
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return all + 2;
    return __builtin_cpu_supports("avx512f") ? all : all + 1;
#else
    static const SmKernels *const all[] = {&sm_kernels_portable, NULL};
    return all;
#endif
}

static const SmKernels *select_variant(GError **error) {
    const char *wanted = g_getenv("SPANMIX_KERNELS");
    g_autoptr(GString) names = g_string_new(NULL);
    for (const SmKernels *const *variant = sm_kernels_supported(); *variant; variant++) {
        if (!wanted || !*wanted || strcmp(wanted, (*variant)->name) == 0)
            return *variant;
        g_string_append_printf(names, " %s", (*variant)->name);
    }
    sm_bad_input(error, "SPANMIX_KERNELS is '%s', but this CPU runs only:%s", wanted, names->str);
    return NULL;
}

bool sm_kernels_can_pack_products(void) {
    return sm_kernels_supported()[1] != NULL; /* any variant besides the portable one means AVX2 */
}

typedef struct {
    const char *name;
    SmProductMethod method;
} Method;

static const Method methods[] = {
    {"blas", SM_PRODUCTS_BLAS},
    {"packed", SM_PRODUCTS_PACKED},
    {"strassen", SM_PRODUCTS_STRASSEN},
};

/* With wider vectors than our own product's, or narrower, BLAS is the safer choice. */
static bool select_products(const SmKernels *kernels, GError **error) {
    const char *wanted = g_getenv("SPANMIX_PRODUCTS");
    if (!wanted || !*wanted)
        wanted = strcmp(kernels->name, "avx2") == 0 ? "strassen" : "blas";
    const Method *row = sm_table_find(methods, wanted, "SPANMIX_PRODUCTS", error);
    if (!row)
        return false;
    if (row->method != SM_PRODUCTS_BLAS && !sm_kernels_can_pack_products())
        return sm_bad_input(error, "SPANMIX_PRODUCTS is '%s', which needs a CPU with AVX2", wanted);
    sm_gemm_use(row->method);
    return true;
}

const SmKernels *sm_kernels_select(GError **error) {
    const SmKernels *kernels = select_variant(error);
    return kernels && select_products(kernels, error) ? kernels : NULL;
}

void sm_kernels_set_threads(int n_threads) {
    if (openblas_set_num_threads)
        openblas_set_num_threads(1); /* first, since its OpenMP build also sets OpenMP's count */
    omp_set_dynamic(0);
    omp_set_num_threads(n_threads);
}
