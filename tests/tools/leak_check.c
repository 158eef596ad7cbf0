/* Linked into a sanitized spanmix, so that LeakSanitizer reports its leaks and not Open MPI's.
 *
 * Open MPI leaks as it starts and ends, mostly in components that it has unloaded by the time of
 * the usual check, so no suppression could name them. MPI's profiling interface lets these two
 * functions stand in for the library's. */
#include <mpi.h>

/* From sanitizer/lsan_interface.h, which clang-tidy's packages lack. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void __lsan_disable(void);
void __lsan_enable(void);
void __lsan_do_leak_check(void);
/* NOLINTEND(bugprone-reserved-identifier) */

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
    __lsan_disable();
    int status = PMPI_Init_thread(argc, argv, required, provided);
    __lsan_enable();
    return status;
}

/* The program calls this last. The check replaces the one at exit, which mpirun would cut short
 * once another rank had exited with an error. */
int MPI_Finalize(void) {
    __lsan_do_leak_check();
    return PMPI_Finalize();
}
