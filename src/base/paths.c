#include "base/paths.h"

#include <sys/stat.h>

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    if (stat(a, &first) == 0 && stat(b, &second) == 0)
        return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    g_autofree char *full_a = g_canonicalize_filename(a, NULL);
    g_autofree char *full_b = g_canonicalize_filename(b, NULL);
    return g_str_equal(full_a, full_b);
}

bool sm_path_check_apart(const char *output, const char *const *others, size_t n_others,
                         GError **error) {
    for (size_t i = 0; output && i < n_others; i++)
        if (others[i] && is_same_file(output, others[i]))
            return sm_bad_input(error, "%s: writing it would overwrite %s; choose another name",
                                output, others[i]);
    return true;
}
