#include "mpi/about.h"

#include <glib.h>
#include <mpi.h>
#include <string.h>

char *sm_about_mpi(void) {
    char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length;
    MPI_Get_library_version(text, &length); /* the standard allows this before MPI_Init */
    /* Open MPI goes on after a comma, and MPICH for many lines. */
    return g_strdelimit(g_strndup(text, strcspn(text, ",\n")), "\t", ' ');
}
