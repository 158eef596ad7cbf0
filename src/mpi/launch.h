/* A command runs on rank 0 alone, which reads, writes and reports. The other ranks only obey. */
#pragma once
#include "base/error.h"

/* Collective. Returns on rank 0. The others serve it until it exits, then exit with its status. */
bool sm_launch_ranks(GError **error);
