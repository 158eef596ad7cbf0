/* What the names of a command's files mean, and which it must not write. */
#pragma once
#include "base/error.h"

/* Fails if `output` is one of the `others` by any name. NULL stands for a path not given. */
bool sm_path_check_apart(const char *output, const char *const *others, size_t n_others,
                         GError **error);

/* Fails for a name that promises gzip, since nothing is written packed. */
bool sm_path_check_unpacked(const char *output, GError **error);

/* `path` if it is absolute, or else the same below `folder`. The caller frees it. */
char *sm_path_from(const char *folder, const char *path);

bool sm_path_is_json_lines(const char *path);
