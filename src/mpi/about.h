/* What can be known of the MPI library without starting it. */
#pragma once

/* Its name and version, as in "Open MPI v4.1.4". The caller frees it. */
char *sm_about_mpi(void);
