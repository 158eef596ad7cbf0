#include "kernels/compute.h"

#include "base/memory.h"
#include "kernels/backends/openblas.h"
#include "kernels/dispatch.h"
#include "kernels/weight.h"

#include <string.h>

const char *const sm_precision_names[] = {"fp32", "bf16", "int8", "auto", NULL};

static bool choose_backend(SmCompute *compute, SmDtype dtype, bool keeps_rows_apart,
                           GError **error) {
    const SmBackend *backend = sm_backend_select(compute->kernels, dtype, keeps_rows_apart, error);
    if (!backend)
        return false;
    compute->backend = backend;
    compute->precision = dtype;
    compute->blocks = backend->blocks_for && compute->max_depth ? backend->blocks_for(dtype) : NULL;
    if (!compute->blocks && dtype != SM_FP32)
        compute->blocks = &sm_blocks_portable;
    return true;
}

SmCompute *sm_compute_new(const SmComputeOptions *options, GError **error) {
    SmPrecision wanted = options->max_depth ? options->precision : SM_PRECISION_FP32;
    SmCompute chosen = {.kernels = sm_kernels_select(error),
                        .max_depth =
                            options->max_depth ? MAX(options->max_depth, SM_GRADIENT_ROWS) : 0,
                        .n_tiles = options->n_tiles};
    if (!chosen.kernels || !sm_openblas_prepare(error) ||
        !choose_backend(&chosen, wanted == SM_PRECISION_AUTO ? SM_BF16 : (SmDtype)wanted,
                        options->keeps_rows_apart, error))
        return NULL;
    if (wanted == SM_PRECISION_AUTO && chosen.blocks->is_emulated)
        choose_backend(&chosen, SM_FP32, options->keeps_rows_apart, NULL);
    return sm_compute_copy(&chosen, options->n_threads, error);
}

static size_t thread_bytes(size_t max_depth) {
    return sm_round_up(SM_MATMUL_SCRATCH_BYTES + SM_BLOCK_COLUMNS * max_depth * sizeof(float),
                       SM_MATMUL_SCRATCH_BYTES);
}

size_t sm_compute_bytes(int n_threads, size_t max_depth) {
    return (size_t)n_threads * thread_bytes(max_depth) + SM_MATMUL_SCRATCH_BYTES; /* to align it */
}

SmCompute *sm_compute_copy(const SmCompute *original, int n_threads, GError **error) {
    g_assert(n_threads > 0);
    char *scratch = sm_array_new(sm_compute_bytes(n_threads, original->max_depth),
                                 "the threads' buffers", error);
    if (!scratch)
        return NULL;
    SmCompute *compute = g_memdup2(original, sizeof *original);
    compute->n_threads = n_threads;
    compute->profile = NULL;
    compute->scratch = scratch;
    compute->block_states = g_new0(void *, (size_t)n_threads);
    for (int i = 0; compute->blocks && compute->blocks->start && i < n_threads; i++)
        compute->block_states[i] = compute->blocks->start();
    return compute;
}

void sm_compute_free(SmCompute *compute) {
    if (!compute)
        return;
    for (int i = 0; i < compute->n_threads; i++)
        if (compute->block_states[i])
            compute->blocks->stop(compute->block_states[i]);
    g_free(compute->block_states);
    sm_array_free(compute->scratch);
    g_free(compute);
}

char *sm_compute_describe(const SmCompute *compute) {
    const SmBackend *backend = compute->backend;
    bool is_emulated = compute->blocks && compute->blocks->is_emulated;
    g_autofree char *library = backend->describe && !is_emulated ? backend->describe() : NULL;
    return g_strdup_printf("%s, %s kernels, %s products%s%s",
                           sm_precision_names[compute->precision], compute->kernels->name,
                           (compute->blocks ? compute->blocks->name : backend->name),
                           library ? " from " : "", library ? library : "");
}

const char *sm_compute_notice(const SmCompute *compute, SmPrecision wanted) {
    if (!compute->max_depth && (wanted == SM_PRECISION_BF16 || wanted == SM_PRECISION_INT8))
        return "this encoder runs in fp32 only";
    if (compute->blocks && compute->blocks->is_emulated)
        return "this CPU or build lacks the instructions for that precision, so operands are "
               "rounded to it and multiplied in fp32, which is no faster";
    if (strcmp(compute->kernels->name, "avx512") == 0 && !compute->blocks &&
        !compute->backend->excels_at && sm_openblas_narrow_kernels())
        return "OpenBLAS does not know this CPU, so no product uses AVX-512; set "
               "OPENBLAS_CORETYPE=SkylakeX, or build with oneDNN";
    return NULL;
}

void *sm_compute_scratch(const SmCompute *compute) {
    omp_set_num_threads(1); /* until the region ends; a region of one thread counts as none */
    size_t padding = -(uintptr_t)compute->scratch % SM_MATMUL_SCRATCH_BYTES;
    return compute->scratch + padding +
           (size_t)omp_get_thread_num() * thread_bytes(compute->max_depth);
}
