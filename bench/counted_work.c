/* Linked into a copy of the program with virtual_threads.c, this counts the matrix products and the
 * attention that each thread is given, in place of computing them. They are 95% of a step, so the
 * clock then shows how evenly the work is cut, whatever this host's caches and noise. The copy
 * learns nothing. It needs AVX2, for the backends that it counts. */
#include "base/arithmetic.h"
#include "kernels/dispatch.h"
#include "virtual_threads.h"

/* One core's rate, and a copy of one float as so many multiply-adds: a cycle has 16, or 4 copies.
 */
static const double MULTIPLY_ADDS_PER_SECOND = 4e10, COPY = 4;
enum { MICROKERNEL_ROWS = 6 };

static void count(double multiply_adds) {
    virtual_threads_spend(multiply_adds / MULTIPLY_ADDS_PER_SECOND);
}

static double scores_in(const SmAttentionHead *head, const SmAttentionTile *tile) {
    return (double)(tile->queries.n_rows * tile->keys.n_rows * head->size);
}

static void attention_forward(const SmAttentionHead *head, const SmAttentionTile *tile,
                              G_GNUC_UNUSED float *scratch) {
    count(2 * scores_in(head, tile));
}

static void attention_backward(const SmAttentionHead *head, const SmAttentionTile *tile,
                               G_GNUC_UNUSED const SmAttentionGradients *d,
                               G_GNUC_UNUSED float *scratch) {
    count(5 * scores_in(head, tile));
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
const SmKernels *__real_sm_kernels_select(GError **error);
const SmKernels *__wrap_sm_kernels_select(GError **error);
void __wrap_sm_packed_matmul(const SmGemm *gemm, SmMatmulParts parts, SmTile tile, float *scratch);

const SmKernels *__wrap_sm_kernels_select(GError **error) {
    static SmKernels counting;
    const SmKernels *real = __real_sm_kernels_select(error);
    if (!real)
        return NULL;
    counting = *real;
    counting.attention_forward = attention_forward;
    counting.attention_backward = attention_backward;
    return &counting;
}

/* Strassen's 7 products read 12 parts of each operand. */
void __wrap_sm_packed_matmul(G_GNUC_UNUSED const SmGemm *gemm, SmMatmulParts parts, SmTile tile,
                             G_GNUC_UNUSED float *scratch) {
    double products = (double)(sm_round_up(tile.n_rows, MICROKERNEL_ROWS) * tile.n_columns);
    double copies = COPY * (double)(tile.n_rows + tile.n_columns);
    count((double)parts.k * (parts.n_halves == 2 ? 7 * products + 12 * copies : products + copies));
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
