#include "model/weights/file.h"

#include "model/weights/safetensors.h"
#include "model/weights/torch.h"

#include <errno.h>
#include <sys/stat.h>

struct SmWeightFile {
    char *path;
    GMappedFile *mapping;
    SmStoredTensors stored;
};

static bool find_tensors(SmWeightFile *file, GError **error) {
    struct stat status;
    if (stat(file->path, &status) != 0)
        return sm_bad_input(error, "%s", g_strerror(errno));
    if (!S_ISREG(status.st_mode))
        return sm_bad_input(error, "not a file");
    g_autoptr(GError) cause = NULL;
    file->mapping = g_mapped_file_new(file->path, FALSE, &cause);
    if (!file->mapping)
        return sm_bad_input(error, "%s", cause->message);
    SmByteSpan bytes = {g_mapped_file_get_contents(file->mapping),
                        g_mapped_file_get_length(file->mapping)};
    if (sm_bytes_start_with(bytes, "version https://git-lfs"))
        return sm_bad_input(error, "a Git LFS pointer, not the weights; run 'git lfs pull'");
    /* Safetensors comes first, since its header's length may look like either other start. */
    if (sm_safetensors_recognize(bytes))
        return sm_safetensors_index(bytes, &file->stored, error);
    if (sm_bytes_start_with(bytes, "PK\3\4"))
        return sm_torch_index_zip(bytes, &file->stored, error);
    if (sm_bytes_start_with(bytes, "\x80"))
        return sm_torch_index_legacy(bytes, &file->stored, error);
    return sm_bad_input(error, "neither safetensors nor a file from torch.save");
}

SmWeightFile *sm_weight_file_open(const char *path, GError **error) {
    g_autoptr(SmWeightFile) file = g_new(SmWeightFile, 1);
    *file = (SmWeightFile){.path = g_strdup(path), .stored = sm_stored_empty()};
    if (find_tensors(file, error))
        return g_steal_pointer(&file);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

void sm_weight_file_free(SmWeightFile *file) {
    if (!file)
        return;
    sm_stored_clear(&file->stored);
    g_clear_pointer(&file->mapping, g_mapped_file_unref);
    g_free(file->path);
    g_free(file);
}

const char *sm_weight_file_path(const SmWeightFile *file) {
    return file->path;
}

bool sm_weight_file_has(const SmWeightFile *file, const char *name) {
    return g_tree_lookup(file->stored.tensors, name);
}

bool sm_weight_file_read(const SmWeightFile *file, const char *name, size_t n_rows, size_t width,
                         float *values, GError **error) {
    const SmStoredTensor *tensor = g_tree_lookup(file->stored.tensors, name);
    if (!tensor)
        return sm_bad_input(error, "%s: tensor %s is missing", file->path, name);
    return sm_stored_read(tensor, n_rows, width, values, error) ||
           sm_fail_at(error, "%s: tensor %s: ", file->path, name);
}
