/* Keeps a command from writing over its own files. */
#pragma once
#include "base/error.h"

/* Fails if `output` is one of the `others` by any name. NULL stands for a path not given. */
bool sm_path_check_apart(const char *output, const char *const *others, size_t n_others,
                         GError **error);
