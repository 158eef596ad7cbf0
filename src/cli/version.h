#pragma once

/* Prints the version, and a line each for the build, its libraries and this CPU's kernels. */
void sm_version_print(void);
