#include "cli/address_limit.h"

#include "kernels/backends/openblas.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

/* They go in front of the user's variables, since getenv takes the first of a name. */
static char *const added[] = {"SPANMIX_RESTARTED=1", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1"};

static bool is_restarted(char *const *environment) {
    return *environment && strcmp(*environment, added[0]) == 0;
}

static size_t count_variables(char *const *environment) {
    size_t n = 0;
    while (environment[n])
        n++;
    return n;
}

static void require_first_buffer(void) {
    static const char message[] = "spanmix: " SM_OPENBLAS_NO_ROOM "\n";
    if (!sm_openblas_has_room())
        _exit(write(STDERR_FILENO, message, strlen(message)) < 0 ? SM_ERROR_FAILED
                                                                 : SM_ERROR_INPUT);
}

static void restart_under_limit(G_GNUC_UNUSED int argc, char **argv, char **environment) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
        is_restarted(environment))
        return;
    require_first_buffer();
    size_t n = count_variables(environment);
    char *extended[G_N_ELEMENTS(added) + n + 1];
    memcpy(extended, added, sizeof added);
    memcpy(extended + G_N_ELEMENTS(added), environment, (n + 1) * sizeof *environment);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the path so */
    execve((const char *)getauxval(AT_EXECFN), argv, extended);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(int, char **,
                                                            char **) = restart_under_limit;

void sm_address_limit_restore_environment(void) {
    size_t n = count_variables(environ), n_added = G_N_ELEMENTS(added);
    if (is_restarted(environ) && n >= n_added)
        memmove(environ, environ + n_added, (n - n_added + 1) * sizeof *environ);
}
