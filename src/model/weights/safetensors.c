#include "model/weights/safetensors.h"

#include "base/arithmetic.h"
#include "base/json.h"
#include "base/output.h"

#include <math.h>

#define METADATA "__metadata__"

/* The format allows 100 MB, but BERT-large's header has 50 kB, and parsed JSON takes many times the
 * room of its text. */
enum { MAX_HEADER_BYTES = 4 << 20 };

bool sm_safetensors_recognize(SmByteSpan file) {
    uint64_t header_bytes;
    return sm_bytes_take_number(&file, 8, &header_bytes) && header_bytes <= UINT32_MAX &&
           sm_bytes_start_with(file, "{");
}

static bool read_counts(const cJSON *entry, const char *key, uint64_t *counts, size_t capacity,
                        size_t *n_counts, GError **error) {
    const cJSON *array = sm_json_array(entry, key, error), *item;
    *n_counts = 0;
    cJSON_ArrayForEach (item, array) {
        double count = cJSON_GetNumberValue(item);
        if (*n_counts == capacity || !(count >= 0 && count <= 0x1p53 && count == floor(count)))
            return sm_bad_input(error, "\"%s\" must hold up to %zu whole numbers", key, capacity);
        counts[(*n_counts)++] = (uint64_t)count;
    }
    return array;
}

static bool index_entry(const cJSON *entry, SmByteSpan data, SmStoredTensors *stored,
                        GError **error) {
    SmStoredTensor tensor = {0};
    uint64_t range[2];
    size_t n_offsets;
    const char *dtype = sm_json_string(entry, "dtype", error);
    if (!dtype ||
        !read_counts(entry, "shape", tensor.shape, SM_MAX_STORED_DIMS, &tensor.n_dims, error) ||
        !read_counts(entry, "data_offsets", range, 2, &n_offsets, error))
        return false;
    if (n_offsets != 2 || range[0] > range[1])
        return sm_bad_input(error, "\"data_offsets\" must be a start and an end");
    if (range[1] > data.size)
        return sm_bad_input(error, SM_CUT_SHORT);
    tensor.storage = (SmByteSpan){data.at + range[0], range[1] - range[0]};
    tensor.dtype = g_strescape(dtype, NULL);
    g_ptr_array_add(stored->blocks, (char *)tensor.dtype);
    sm_stored_add(stored, entry->string, &tensor);
    return true;
}

static bool check_metadata(const cJSON *metadata, GError **error) {
    bool is_valid = cJSON_IsObject(metadata) || cJSON_IsNull(metadata);
    const cJSON *value;
    cJSON_ArrayForEach (value, metadata)
        is_valid &= cJSON_IsString(value) != 0;
    return is_valid || sm_bad_input(error, METADATA " must be an object of strings");
}

static bool index_member(const cJSON *member, SmByteSpan data, SmStoredTensors *stored,
                         GError **error) {
    if (strcmp(member->string, METADATA) == 0)
        return check_metadata(member, error);
    g_autofree char *name = g_strescape(member->string, NULL);
    return index_entry(member, data, stored, error) || sm_fail_at(error, "tensor %s: ", name);
}

static gboolean list_storage(G_GNUC_UNUSED void *name, void *tensor, void *spans) {
    g_array_append_val(spans, ((SmStoredTensor *)tensor)->storage);
    return FALSE;
}

/* An empty tensor comes before the one that starts at the same place. */
static int compare_spans(const void *left, const void *right) {
    const SmByteSpan *a = left, *b = right;
    return a->at != b->at ? (a->at > b->at) - (a->at < b->at)
                          : (a->size > b->size) - (a->size < b->size);
}

/* The format has every byte of the data belong to exactly one tensor. */
static bool check_tiling(const SmStoredTensors *stored, SmByteSpan data, GError **error) {
    g_autoptr(GArray) spans = g_array_new(FALSE, FALSE, sizeof(SmByteSpan));
    g_tree_foreach(stored->tensors, list_storage, spans);
    g_array_sort(spans, compare_spans);
    size_t n_covered = 0;
    for (guint i = 0; i < spans->len; i++) {
        SmByteSpan span = g_array_index(spans, SmByteSpan, i);
        size_t start = (size_t)(span.at - data.at);
        if (start < n_covered)
            return sm_bad_input(error, "two tensors overlap at byte %zu of the data", start);
        if (start > n_covered)
            break;
        n_covered += span.size;
    }
    return n_covered == data.size ||
           sm_bad_input(error, "byte %zu of the data belongs to no tensor", n_covered);
}

bool sm_safetensors_index(SmByteSpan file, SmStoredTensors *stored, GError **error) {
    uint64_t header_bytes;
    SmByteSpan header_text;
    if (!sm_bytes_take_number(&file, 8, &header_bytes) ||
        !sm_bytes_take(&file, header_bytes, &header_text))
        return sm_bad_input(error, SM_CUT_SHORT);
    if (header_bytes > MAX_HEADER_BYTES)
        return sm_bad_input(error, "the header has over %d MiB", MAX_HEADER_BYTES >> 20);
    if (!g_utf8_validate_len(header_text.at, header_text.size, NULL))
        return sm_bad_input(error, "the header is not UTF-8");
    g_autofree char *text = g_strndup(header_text.at, header_text.size);
    g_autoptr(cJSON) header = sm_json_parse(text, "header", 1, error);
    if (!header)
        return false;
    if (!sm_json_check_unique_keys(header, error))
        return sm_fail_at(error, "header: ");
    const cJSON *member;
    cJSON_ArrayForEach (member, header)
        if (!index_member(member, file, stored, error))
            return false;
    return check_tiling(stored, file, error);
}

static cJSON *shape_of(size_t n_rows, size_t width) {
    double sizes[] = {(double)n_rows, (double)width};
    return n_rows ? cJSON_CreateDoubleArray(sizes, 2) : cJSON_CreateDoubleArray(sizes + 1, 1);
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
    cJSON_AddStringToObject(cJSON_AddObjectToObject(header, METADATA), "format", "pt");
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
    uint64_t header_bytes = sm_round_up(strlen(text), 8); /* so that the data is aligned */
    FILE *stream = sm_output_stream(output);
    fwrite(&header_bytes, sizeof header_bytes, 1, stream);
    fprintf(stream, "%-*s", (int)header_bytes, text);
    for (size_t i = 0; i < n_arrays; i++)
        fwrite(arrays[i].values, 1, bytes_of(&arrays[i]), stream);
    return sm_output_commit(output, error);
}
