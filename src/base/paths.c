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

static bool has_ending(const char *path, const char *ending) {
    g_autofree char *lower = g_ascii_strdown(path, -1);
    return g_str_has_suffix(lower, ending);
}

bool sm_path_check_unpacked(const char *output, GError **error) {
    return !has_ending(output, ".gz") ||
           sm_bad_input(error, "%s: output is written unpacked; name the file .json or .jsonl",
                        output);
}

char *sm_path_from(const char *folder, const char *path) {
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(folder, path, NULL);
}

bool sm_path_is_json_lines(const char *path) {
    return has_ending(path, ".jsonl") || has_ending(path, ".jsonl.gz");
}
