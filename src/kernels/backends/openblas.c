#include "kernels/backends/openblas.h"

#include <omp.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

/* NULL with another BLAS. */
extern char *openblas_get_config(void) __attribute__((weak));
extern char *openblas_get_corename(void) __attribute__((weak));
extern int openblas_get_parallel(void) __attribute__((weak));
extern int openblas_get_num_threads(void) __attribute__((weak));
extern void openblas_set_num_threads(int n_threads) __attribute__((weak));
extern void *blas_memory_alloc(int position) __attribute__((weak));
extern void blas_memory_free(void *buffer) __attribute__((weak));

enum { OPENBLAS_WITH_PTHREADS = 1, OPENBLAS_WITH_OPENMP, FEWEST_BUFFERS = 50 };

/* OpenBLAS maps one of these for each thread that is in it at once, and never gives up trying. */
enum { BUFFER_BYTES = 129 << 20 };

/* One for the process, as OpenBLAS's buffers are. */
static struct {
    GOnce counting;
    int count;
    sem_t unused;
} openblas_buffers = {.counting = G_ONCE_INIT};

/* Past the end of its table of buffers, OpenBLAS before 0.3.25 writes out of bounds. Its OpenMP
 * build has taken one for each of its own threads. */
static int buffers_in_table(void) {
    static const char key[] = "MAX_THREADS=";
    const char *setting = strstr(openblas_get_config(), key);
    int most_threads = setting ? (int)strtol(setting + strlen(key), NULL, 10) : 0;
    int n_taken = openblas_get_parallel() == OPENBLAS_WITH_OPENMP ? openblas_get_num_threads() : 1;
    return MAX(2 * most_threads, FEWEST_BUFFERS) - MIN(n_taken, MAX(most_threads, 1));
}

bool sm_openblas_has_room(void) {
    void *room = mmap(NULL, BUFFER_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return room != MAP_FAILED && munmap(room, BUFFER_BYTES) == 0;
}

/* A freed buffer stays mapped, so no later product can wait for room. Returns how many it got. */
static int map_buffers(int n_wanted) {
    g_autoptr(GPtrArray) buffers = g_ptr_array_new_with_free_func(blas_memory_free);
    while ((int)buffers->len < n_wanted && sm_openblas_has_room())
        g_ptr_array_add(buffers, blas_memory_alloc(0));
    return (int)buffers->len;
}

static void *count_buffers(G_GNUC_UNUSED void *data) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    int n_buffers = openblas_get_config ? buffers_in_table() : SEM_VALUE_MAX;
    if (blas_memory_alloc && limit.rlim_cur != RLIM_INFINITY) {
        rlim_t n_affordable = MAX(limit.rlim_cur / 4 / BUFFER_BYTES, 1);
        n_buffers =
            map_buffers((int)MIN(n_affordable, (rlim_t)MIN(n_buffers, omp_get_num_procs())));
    }
    openblas_buffers.count = n_buffers;
    sem_init(&openblas_buffers.unused, 0, (unsigned)MAX(n_buffers, 1));
    return NULL;
}

static void count_buffers_once(void) {
    g_once(&openblas_buffers.counting, count_buffers, NULL);
}

bool sm_openblas_prepare(GError **error) {
    /* Other builds and other libraries follow OpenMP's count for the calling thread. */
    if (openblas_get_parallel && openblas_get_parallel() == OPENBLAS_WITH_PTHREADS)
        openblas_set_num_threads(1);
    count_buffers_once();
    return openblas_buffers.count > 0 || sm_bad_input(error, SM_OPENBLAS_NO_ROOM);
}

void sm_openblas_enter(void) {
    count_buffers_once();
    while (sem_wait(&openblas_buffers.unused) != 0) /* a signal has interrupted it */
        continue;
}

void sm_openblas_leave(void) {
    sem_post(&openblas_buffers.unused);
}

const char *sm_openblas_narrow_kernels(void) {
    static const char *const wide[] = {"SkylakeX", "Cooperlake", "SapphireRapids"};
    const char *name = openblas_get_corename ? openblas_get_corename() : NULL;
    for (size_t i = 0; name && i < G_N_ELEMENTS(wide); i++)
        if (g_ascii_strcasecmp(name, wide[i]) == 0)
            return NULL;
    return name;
}
