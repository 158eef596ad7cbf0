#include "model/safetensors.h"

#include "base/json.h"
#include "base/output.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

enum { MAX_HEADER_BYTES = 100 * 1000 * 1000 }; /* the format's own limit */

struct SmSafetensors {
    char *path;
    FILE *stream;
    cJSON *header;
    uint64_t data_start, data_bytes;
};

static float widen_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                 : exponent     ? ldexpf((float)(1024 + fraction), exponent - 25)
                                : ldexpf((float)fraction, -24);
    return bits >> 15 ? -size : size;
}

static float widen_bfloat(uint16_t bits) {
    union {
        uint32_t bits;
        float value;
    } wide = {.bits = (uint32_t)bits << 16};
    return wide.value;
}

typedef struct {
    const char *name;
    float (*widen)(uint16_t bits); /* NULL for 32 bits */
} Dtype;

static const Dtype dtypes[] = {{"F32", NULL}, {"F16", widen_half}, {"BF16", widen_bfloat}};

static bool read_header(SmSafetensors *file, GError **error) {
    struct stat status;
    uint64_t n_bytes = 0;
    file->stream = fopen(file->path, "rbe");
    if (!file->stream || fstat(fileno(file->stream), &status) != 0)
        return sm_bad_input(error, "%s: %s", file->path, g_strerror(errno));
    bool has_length = fread(&n_bytes, sizeof n_bytes, 1, file->stream) == 1;
    if (has_length && memcmp(&n_bytes, "version ", sizeof n_bytes) == 0)
        return sm_bad_input(error, "%s: a Git LFS pointer, not the weights; run 'git lfs pull'",
                            file->path);
    if (!has_length || n_bytes > MAX_HEADER_BYTES || n_bytes + 8 > (uint64_t)status.st_size)
        return sm_bad_input(error, "%s: not a safetensors file, or cut short", file->path);
    g_autofree char *text = g_malloc0(n_bytes + 1);
    if (fread(text, 1, n_bytes, file->stream) != n_bytes ||
        !g_utf8_validate_len(text, n_bytes, NULL))
        return sm_bad_input(error, "%s: the safetensors header is damaged", file->path);
    file->data_start = n_bytes + 8;
    file->data_bytes = (uint64_t)status.st_size - file->data_start;
    file->header = sm_json_parse(text, file->path, 1, error);
    return file->header;
}

SmSafetensors *sm_safetensors_open(const char *path, GError **error) {
    g_autoptr(SmSafetensors) file = g_new0(SmSafetensors, 1);
    file->path = g_strdup(path);
    return read_header(file, error) ? g_steal_pointer(&file) : NULL;
}

void sm_safetensors_free(SmSafetensors *file) {
    if (!file)
        return;
    if (file->stream)
        fclose(file->stream);
    cJSON_Delete(file->header);
    g_free(file->path);
    g_free(file);
}

bool sm_safetensors_has(const SmSafetensors *file, const char *name) {
    return sm_json_get(file->header, name);
}

static cJSON *shape_of(size_t n_rows, size_t width) {
    double sizes[] = {(double)n_rows, (double)width};
    return n_rows ? cJSON_CreateDoubleArray(sizes, 2) : cJSON_CreateDoubleArray(sizes + 1, 1);
}

static bool read_entry(SmSafetensors *file, const cJSON *entry, size_t n_rows, size_t width,
                       float *values, GError **error) {
    const char *dtype_name = sm_json_string(entry, "dtype", error);
    const Dtype *dtype = dtype_name ? sm_table_find(dtypes, dtype_name, "dtype", error) : NULL;
    const cJSON *shape = dtype ? sm_json_array(entry, "shape", error) : NULL;
    const cJSON *offsets = shape ? sm_json_array(entry, "data_offsets", error) : NULL;
    if (!offsets)
        return false;
    g_autoptr(cJSON) wanted = shape_of(n_rows, width);
    if (!cJSON_Compare(shape, wanted, true)) {
        g_autofree char *found_text = sm_json_print(shape, false);
        g_autofree char *wanted_text = sm_json_print(wanted, false);
        return sm_bad_input(error, "its shape is %s, but config.json implies %s", found_text,
                            wanted_text);
    }
    size_t n = MAX(n_rows, 1) * width, n_bytes = n * (dtype->widen ? 2 : 4);
    double begin = cJSON_GetNumberValue(cJSON_GetArrayItem(offsets, 0));
    double end = cJSON_GetNumberValue(cJSON_GetArrayItem(offsets, 1));
    if (!(begin >= 0 && begin == floor(begin) && end - begin == (double)n_bytes))
        return sm_bad_input(error, "its offsets do not match its shape");
    if (end > (double)file->data_bytes ||
        fseeko(file->stream, (off_t)(file->data_start + (uint64_t)begin), SEEK_SET) != 0 ||
        fread(values, 1, n_bytes, file->stream) != n_bytes)
        return sm_bad_input(error, "the file ends before it does; download it again");
    for (size_t i = n; dtype->widen && i-- > 0;) { /* from the end, since it widens in place */
        uint16_t bits;
        memcpy(&bits, (const char *)values + 2 * i, sizeof bits);
        values[i] = dtype->widen(bits);
    }
    return true;
}

bool sm_safetensors_read(SmSafetensors *file, const char *name, size_t n_rows, size_t width,
                         float *values, GError **error) {
    const cJSON *entry = sm_json_get(file->header, name);
    if (!entry)
        return sm_bad_input(error, "%s: tensor %s is missing", file->path, name);
    return read_entry(file, entry, n_rows, width, values, error) ||
           sm_fail_at(error, "%s: tensor %s: ", file->path, name);
}

static size_t bytes_of(const SmNamedArray *array) {
    return MAX(array->n_rows, 1) * array->width * sizeof(float);
}

bool sm_safetensors_write(const char *path, const SmNamedArray *arrays, size_t n_arrays,
                          GError **error) {
    g_autoptr(SmOutput) output = sm_output_file(path, error);
    if (!output)
        return false;
    g_autoptr(cJSON) header = cJSON_CreateObject();
    cJSON_AddStringToObject(cJSON_AddObjectToObject(header, "__metadata__"), "format", "pt");
    size_t offset = 0;
    for (size_t i = 0; i < n_arrays; i++) {
        cJSON *entry = cJSON_AddObjectToObject(header, arrays[i].name);
        double offsets[] = {(double)offset, (double)(offset + bytes_of(&arrays[i]))};
        cJSON_AddStringToObject(entry, "dtype", "F32");
        cJSON_AddItemToObject(entry, "shape", shape_of(arrays[i].n_rows, arrays[i].width));
        cJSON_AddItemToObject(entry, "data_offsets", cJSON_CreateDoubleArray(offsets, 2));
        offset += bytes_of(&arrays[i]);
    }
    g_autofree char *text = sm_json_print(header, false);
    uint64_t header_bytes = (strlen(text) + 7) / 8 * 8; /* padded, so that the data is aligned */
    FILE *stream = sm_output_stream(output);
    fwrite(&header_bytes, sizeof header_bytes, 1, stream);
    fprintf(stream, "%-*s", (int)header_bytes, text);
    for (size_t i = 0; i < n_arrays; i++)
        fwrite(arrays[i].values, 1, bytes_of(&arrays[i]), stream);
    return sm_output_commit(output, error);
}
