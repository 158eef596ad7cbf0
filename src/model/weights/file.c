#include "model/weights/file.h"

#include "model/weights/safetensors.h"
#include "model/weights/torch.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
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
    *file = (SmWeightFile){
        .path = g_strdup(path),
        .stored = {sm_name_tree_new(g_free), g_ptr_array_new_with_free_func(g_free)}};
    if (find_tensors(file, error))
        return g_steal_pointer(&file);
    g_prefix_error(error, "%s: ", path);
    return NULL;
}

void sm_weight_file_free(SmWeightFile *file) {
    if (!file)
        return;
    g_tree_unref(file->stored.tensors);
    g_ptr_array_unref(file->stored.blocks);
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

static float load_float(const char *at) {
    float value;
    memcpy(&value, at, sizeof value);
    return value;
}

static float load_bfloat(const char *at) {
    return load_float((const char[]){0, 0, at[0], at[1]});
}

static float load_half(const char *at) {
    uint16_t bits;
    memcpy(&bits, at, sizeof bits);
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? INFINITY
                 : exponent     ? (float)(1024 + fraction) * (float)(1 << exponent) * 0x1p-25f
                                : (float)fraction * 0x1p-24f;
    return bits >> 15 ? -size : size;
}

typedef struct {
    const char *name;
    size_t n_bytes;
    float (*load)(const char *at);
} Dtype;

static const Dtype dtypes[] = {
    {"F32", 4, load_float}, {"F16", 2, load_half}, {"BF16", 2, load_bfloat}};

static char *format_shape(const uint64_t *shape, size_t n_dims) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < n_dims; i++)
        g_string_append_printf(text, "%s%" PRIu64, i ? ", " : "", shape[i]);
    return g_string_free(text, FALSE);
}

static bool check_shape(const SmStoredTensor *tensor, size_t n_rows, size_t width, GError **error) {
    uint64_t matrix[] = {n_rows, width};
    g_autofree char *wanted = n_rows ? format_shape(matrix, 2) : format_shape(matrix + 1, 1);
    g_autofree char *found = format_shape(tensor->shape, tensor->n_dims);
    return strcmp(found, wanted) == 0 ||
           sm_bad_input(error, "its shape is [%s], but config.json implies [%s]", found, wanted);
}

static bool read_tensor(const SmStoredTensor *tensor, size_t n_rows, size_t width, float *values,
                        GError **error) {
    const Dtype *dtype = sm_table_find(dtypes, tensor->dtype, "dtype", error);
    if (!dtype || !check_shape(tensor, n_rows, width, error))
        return false;
    uint64_t row_stride = tensor->is_view ? tensor->strides[0] : width;
    uint64_t stride = tensor->is_view ? tensor->strides[tensor->n_dims - 1] : 1;
    n_rows = MAX(n_rows, 1);
    /* In doubles, which cannot wrap round and are exact up to any file's size. */
    double n_bytes = ((double)tensor->offset + (double)(n_rows - 1) * (double)row_stride +
                      (double)(width - 1) * (double)stride + 1) *
                     (double)dtype->n_bytes;
    double n_stored = (double)tensor->storage.size;
    if (tensor->is_view ? n_bytes > n_stored : n_bytes != n_stored)
        return sm_bad_input(error, "it spans %.0f bytes, but its storage has %.0f", n_bytes,
                            n_stored);
    for (size_t row = 0; row < n_rows; row++)
        for (size_t column = 0; column < width; column++, values++) {
            size_t element = tensor->offset + row * row_stride + column * stride;
            *values = dtype->load(tensor->storage.at + element * dtype->n_bytes);
            if (!isfinite(*values))
                return sm_bad_input(error, "value %zu is not finite", row * width + column);
        }
    return true;
}

bool sm_weight_file_read(const SmWeightFile *file, const char *name, size_t n_rows, size_t width,
                         float *values, GError **error) {
    const SmStoredTensor *tensor = g_tree_lookup(file->stored.tensors, name);
    if (!tensor)
        return sm_bad_input(error, "%s: tensor %s is missing", file->path, name);
    return read_tensor(tensor, n_rows, width, values, error) ||
           sm_fail_at(error, "%s: tensor %s: ", file->path, name);
}
