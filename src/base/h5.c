#include "base/h5.h"

#include "base/output.h"

#include <errno.h>
#include <hdf5.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "chunks are read and hashed as they are stored");

enum { LARGE_CHUNK_BYTES = 1 << 20, FLETCHER_BYTES = 4, MAX_COMPACT_ATTRIBUTES = 65535 };
#define CRC_GROUP "crc32/"

/* An id whose closing cannot lose data. */
typedef hid_t Handle;
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Handle, H5Idec_ref, H5I_INVALID_HID)

#ifdef __SANITIZE_ADDRESS__
/* HDF5 leaks when it meets damaged metadata or a full disk. */
const char *__lsan_default_suppressions(void) {
    return "leak:libhdf5";
}
#endif

static void start_library(void) {
    H5dont_atexit(); /* after a failed close, HDF5's exit handler crashes */
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

static hid_t file_access_new(void) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110); /* checksummed metadata */
    H5Pset_file_locking(access, false, true); /* no file changes once it has its name */
    H5Pset_cache(access, 0, 0, 0, 0);         /* chunks are read and written whole */
    return access;
}

static hid_t stored_type(SmH5Type type) {
    const hid_t types[] = {[SM_H5_BYTE] = H5T_STD_U8LE,
                           [SM_H5_INT32] = H5T_STD_I32LE,
                           [SM_H5_INT64] = H5T_STD_I64LE,
                           [SM_H5_FLOAT] = H5T_IEEE_F32LE,
                           [SM_H5_DOUBLE] = H5T_IEEE_F64LE};
    return types[type];
}

size_t sm_h5_type_size(SmH5Type type) {
    return type == SM_H5_BYTE ? 1 : type == SM_H5_INT32 || type == SM_H5_FLOAT ? 4 : 8;
}

static size_t count_chunks(size_t n, size_t chunk_length) {
    return n / chunk_length + (n % chunk_length != 0);
}

/* Starting from the chunk's number also catches a chunk that lies in another's place. */
static uint32_t chunk_crc(size_t chunk, const void *bytes, size_t n_bytes) {
    return (uint32_t)crc32_z((uint32_t)chunk, bytes, n_bytes);
}

struct SmH5Writer {
    char *path;
    SmOutput *output;
    hid_t file;
    GError *fault;
};

/* Keeps the first failure. A full disk may show only when a dataset is closed, after which closing
 * the file succeeds, so every status counts. */
static bool check(SmH5Writer *writer, int64_t status) {
    if (status < 0 && !writer->fault)
        sm_fail(&writer->fault, SM_ERROR_FAILED, "%s: cannot write: %s", writer->path,
                errno ? g_strerror(errno) : "HDF5 refused");
    errno = 0;
    return !writer->fault;
}

SmH5Writer *sm_h5_create(const char *path, SmH5Format format, GError **error) {
    SmOutput *output = sm_output_file(path, error);
    if (!output)
        return NULL;
    start_library();
    g_auto(Handle) access = file_access_new();
    g_auto(Handle) creation = H5Pcreate(H5P_FILE_CREATE);
    H5Pset_obj_track_times(creation, false);
    H5Pset_attr_phase_change(creation, MAX_COMPACT_ATTRIBUTES, 0);

    SmH5Writer *writer = g_new(SmH5Writer, 1);
    *writer = (SmH5Writer){.path = g_strdup(path), .output = output};
    writer->file = H5Fcreate(sm_output_draft_path(output), H5F_ACC_TRUNC, creation, access);
    check(writer, writer->file);
    sm_h5_set_string(writer, "format", format.name);
    sm_h5_set_integer(writer, "format_version", format.version);
    return writer;
}

static void close_file(SmH5Writer *writer) {
    if (writer->file >= 0)
        check(writer, H5Fclose(writer->file));
    writer->file = H5I_INVALID_HID;
}

bool sm_h5_commit(SmH5Writer *writer, GError **error) {
    close_file(writer);
    if (!writer->fault)
        return sm_output_commit(writer->output, error);
    g_propagate_error(error, g_error_copy(writer->fault));
    return false;
}

void sm_h5_writer_free(SmH5Writer *writer) {
    if (!writer)
        return;
    close_file(writer);
    sm_output_free(writer->output);
    g_clear_error(&writer->fault);
    g_free(writer->path);
    g_free(writer);
}

static void set_attribute(SmH5Writer *writer, const char *name, hid_t type, const void *value) {
    if (writer->fault)
        return;
    g_auto(Handle) space = H5Screate(H5S_SCALAR);
    hid_t attribute = H5Acreate2(writer->file, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    if (!check(writer, attribute))
        return;
    check(writer, H5Awrite(attribute, type, value));
    check(writer, H5Aclose(attribute));
}

void sm_h5_set_string(SmH5Writer *writer, const char *name, const char *value) {
    size_t n_bytes = strlen(value);
    if (n_bytes > SM_H5_MAX_STRING_BYTES && !writer->fault)
        sm_fail(&writer->fault, SM_ERROR_FAILED, "%s: \"%s\" has %zu bytes; the limit is %d",
                writer->path, name, n_bytes, SM_H5_MAX_STRING_BYTES);
    /* A string of variable length would go to a heap that has no checksum. */
    g_auto(Handle) type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, n_bytes + 1);
    H5Tset_cset(type, H5T_CSET_UTF8);
    set_attribute(writer, name, type, value);
}

void sm_h5_set_integer(SmH5Writer *writer, const char *name, int64_t value) {
    set_attribute(writer, name, H5T_STD_I64LE, &value);
}

/* Groups that HDF5 makes by itself would record the time. */
static void create_groups(SmH5Writer *writer, const char *name) {
    g_auto(Handle) creation = H5Pcreate(H5P_GROUP_CREATE);
    H5Pset_obj_track_times(creation, false);
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++) {
        g_autofree char *path = g_strndup(name, (size_t)(slash - name));
        if (H5Lexists(writer->file, path, H5P_DEFAULT) > 0)
            continue;
        hid_t group = H5Gcreate2(writer->file, path, H5P_DEFAULT, creation, H5P_DEFAULT);
        check(writer, group < 0 ? group : H5Gclose(group));
    }
}

/* A chunk length of 0 gives a contiguous dataset. */
static void write_dataset(SmH5Writer *writer, const char *name, hid_t type, const void *values,
                          hsize_t n, hsize_t chunk_length) {
    if (writer->fault)
        return;
    create_groups(writer, name);
    g_auto(Handle) space = H5Screate_simple(1, &n, NULL);
    g_auto(Handle) creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_obj_track_times(creation, false);
    if (chunk_length) {
        H5Pset_chunk(creation, 1, &chunk_length);
        H5Pset_fletcher32(creation);
    }
    hid_t dataset = H5Dcreate2(writer->file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT);
    if (check(writer, dataset) && n > 0)
        check(writer, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    if (dataset >= 0)
        check(writer, H5Dclose(dataset));
}

void sm_h5_write_chunked(SmH5Writer *writer, const char *name, SmH5Type type, const void *values,
                         size_t n, size_t chunk_bytes) {
    size_t size = sm_h5_type_size(type);
    g_assert(chunk_bytes >= size && chunk_bytes <= LARGE_CHUNK_BYTES);
    size_t chunk_length = CLAMP(n, 1, chunk_bytes / size);
    size_t n_chunks = count_chunks(n, chunk_length);
    g_autofree uint32_t *crcs = g_new(uint32_t, n_chunks);
    for (size_t chunk = 0; chunk < n_chunks; chunk++) {
        size_t start = chunk * chunk_length;
        crcs[chunk] = chunk_crc(chunk, (const char *)values + start * size,
                                MIN(chunk_length, n - start) * size);
    }
    g_autofree char *crc_name = g_strconcat(CRC_GROUP, name, NULL);
    write_dataset(writer, name, stored_type(type), values, n, chunk_length);
    write_dataset(writer, crc_name, H5T_STD_U32LE, crcs, n_chunks, 0);
}

void sm_h5_write(SmH5Writer *writer, const char *name, SmH5Type type, const void *values,
                 size_t n) {
    sm_h5_write_chunked(writer, name, type, values, n, LARGE_CHUNK_BYTES);
}

struct SmH5File {
    char *path;
    hid_t id;
};

static bool fail_to_read(const SmH5File *file, const char *name, GError **error) {
    return sm_bad_input(error, "%s: the file is damaged: cannot read \"%s\"", file->path, name);
}

static SmH5File *open_any_format(const char *path, GError **error) {
    if (access(path, R_OK) != 0) {
        sm_bad_input(error, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    start_library();
    g_auto(Handle) properties = file_access_new();
    hid_t id = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? H5Fopen(path, H5F_ACC_RDONLY, properties)
                                                         : H5I_INVALID_HID;
    if (id < 0) {
        sm_bad_input(error, "%s: the file is damaged, cut short or not HDF5", path);
        return NULL;
    }
    SmH5File *file = g_new(SmH5File, 1);
    *file = (SmH5File){g_strdup(path), id};
    return file;
}

static char *get_format_name(SmH5File *file, GError **error) {
    if (H5Aexists(file->id, "format") != 0)
        return sm_h5_get_string(file, "format", error);
    sm_bad_input(error, "%s: an HDF5 file that spanmix did not write", file->path);
    return NULL;
}

char *sm_h5_format_name(const char *path, GError **error) {
    g_autoptr(SmH5File) file = open_any_format(path, error);
    return file ? get_format_name(file, error) : NULL;
}

static bool check_format(SmH5File *file, SmH5Format format, GError **error) {
    g_autofree char *name = get_format_name(file, error);
    if (!name)
        return false;
    if (strcmp(name, format.name) != 0) {
        g_autofree char *shown = g_strescape(name, NULL);
        return sm_bad_input(error, "%s: its format is %s, not %s", file->path, shown, format.name);
    }
    int64_t version;
    return sm_h5_get_integer(file, "format_version", &version, error) &&
           (sm_check_format_version((double)version, (int)format.version, error) ||
            sm_fail_at(error, "%s: ", file->path));
}

SmH5File *sm_h5_open(const char *path, SmH5Format format, GError **error) {
    g_autoptr(SmH5File) file = open_any_format(path, error);
    return file && check_format(file, format, error) ? g_steal_pointer(&file) : NULL;
}

void sm_h5_free(SmH5File *file) {
    if (!file)
        return;
    H5Fclose(file->id);
    g_free(file->path);
    g_free(file);
}

const char *sm_h5_path(const SmH5File *file) {
    return file->path;
}

static hid_t open_scalar_attribute(SmH5File *file, const char *name) {
    g_auto(Handle) attribute = H5Aopen(file->id, name, H5P_DEFAULT);
    g_auto(Handle) space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) != 1)
        return H5I_INVALID_HID;
    H5Iinc_ref(attribute);
    return attribute;
}

char *sm_h5_get_string(SmH5File *file, const char *name, GError **error) {
    g_auto(Handle) attribute = open_scalar_attribute(file, name);
    g_auto(Handle) type = H5Aget_type(attribute);
    if (H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0) {
        g_autofree char *value = g_malloc0(H5Tget_size(type) + 1);
        if (H5Aread(attribute, type, value) >= 0)
            return g_steal_pointer(&value);
    }
    fail_to_read(file, name, error);
    return NULL;
}

bool sm_h5_get_integer(SmH5File *file, const char *name, int64_t *value, GError **error) {
    g_auto(Handle) attribute = open_scalar_attribute(file, name);
    return H5Aread(attribute, H5T_STD_I64LE, value) >= 0 || fail_to_read(file, name, error);
}

struct SmH5Array {
    const SmH5File *file;
    char *name;
    hid_t dataset;
    size_t length, chunk_length, value_size;
    uint32_t *crcs;
    char *chunk_bytes; /* the chunk last read, as stored */
    size_t chunk;      /* its number, or SIZE_MAX */
};

/* Negative unless the dataset is a 1-D array of the type. */
static hssize_t dataset_length(hid_t dataset, hid_t type) {
    g_auto(Handle) actual = H5Dget_type(dataset);
    g_auto(Handle) space = H5Dget_space(dataset);
    return H5Tequal(actual, type) > 0 && H5Sget_simple_extent_ndims(space) == 1
               ? H5Sget_simple_extent_npoints(space)
               : -1;
}

static bool read_layout(SmH5Array *array, SmH5Type type) {
    hssize_t length = dataset_length(array->dataset, stored_type(type));
    g_auto(Handle) creation = H5Dget_create_plist(array->dataset);
    hsize_t chunk_length, file_bytes;
    if (length < 0 || H5Pget_chunk(creation, 1, &chunk_length) != 1 ||
        chunk_length > LARGE_CHUNK_BYTES || H5Fget_filesize(array->file->id, &file_bytes) < 0 ||
        (hsize_t)length > file_bytes)
        return false;
    array->length = (size_t)length;
    array->chunk_length = (size_t)chunk_length;
    array->chunk_bytes = g_malloc(array->chunk_length * array->value_size + FLETCHER_BYTES);

    size_t n_chunks = count_chunks(array->length, array->chunk_length);
    g_autofree char *crc_name = g_strconcat(CRC_GROUP, array->name, NULL);
    g_auto(Handle) crcs = H5Dopen2(array->file->id, crc_name, H5P_DEFAULT);
    array->crcs = g_new(uint32_t, n_chunks + 1);
    return dataset_length(crcs, H5T_STD_U32LE) == (hssize_t)n_chunks &&
           H5Dread(crcs, H5T_STD_U32LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array->crcs) >= 0;
}

SmH5Array *sm_h5_array_open(SmH5File *file, const char *name, SmH5Type type, GError **error) {
    g_autoptr(SmH5Array) array = g_new(SmH5Array, 1);
    *array = (SmH5Array){.file = file,
                         .name = g_strdup(name),
                         .dataset = H5Dopen2(file->id, name, H5P_DEFAULT),
                         .value_size = sm_h5_type_size(type),
                         .chunk = SIZE_MAX};
    if (read_layout(array, type))
        return g_steal_pointer(&array);
    fail_to_read(file, name, error);
    return NULL;
}

void sm_h5_array_free(SmH5Array *array) {
    if (!array)
        return;
    H5Dclose(array->dataset);
    g_free(array->chunk_bytes);
    g_free(array->crcs);
    g_free(array->name);
    g_free(array);
}

size_t sm_h5_array_length(const SmH5Array *array) {
    return array->length;
}

/* Reading the stored chunk skips HDF5's selections and its filter, whose job our CRC does. */
static bool read_chunk(SmH5Array *array, size_t chunk, GError **error) {
    hsize_t start = chunk * array->chunk_length, stored_bytes;
    size_t n_bytes = MIN(array->chunk_length, array->length - start) * array->value_size;
    uint32_t skipped_filters;
    array->chunk = SIZE_MAX;
    if (H5Dget_chunk_storage_size(array->dataset, &start, &stored_bytes) < 0 ||
        stored_bytes != array->chunk_length * array->value_size + FLETCHER_BYTES ||
        H5Dread_chunk(array->dataset, H5P_DEFAULT, &start, &skipped_filters, array->chunk_bytes) <
            0 ||
        chunk_crc(chunk, array->chunk_bytes, n_bytes) != array->crcs[chunk])
        return sm_bad_input(error,
                            "%s: the file is damaged: chunk %zu of \"%s\" fails its checksum",
                            array->file->path, chunk, array->name);
    array->chunk = chunk;
    return true;
}

bool sm_h5_array_read(SmH5Array *array, size_t start, size_t n, void *values, GError **error) {
    if (start > array->length || n > array->length - start)
        return fail_to_read(array->file, array->name, error);
    size_t size = array->value_size;
    for (size_t done = 0; done < n;) {
        size_t chunk = (start + done) / array->chunk_length;
        size_t offset = (start + done) % array->chunk_length;
        size_t count = MIN(n - done, array->chunk_length - offset);
        if (chunk != array->chunk && !read_chunk(array, chunk, error))
            return false;
        memcpy((char *)values + done * size, array->chunk_bytes + offset * size, count * size);
        done += count;
    }
    return true;
}

bool sm_h5_read(SmH5File *file, const char *name, SmH5Type type, void *values, size_t n,
                GError **error) {
    g_autoptr(SmH5Array) array = sm_h5_array_open(file, name, type, error);
    if (array && array->length != n)
        return sm_bad_input(error, "%s: \"%s\" has %zu values, not %zu", file->path, name,
                            array->length, n);
    return array && sm_h5_array_read(array, 0, n, values, error);
}

void *sm_h5_load(SmH5File *file, const char *name, SmH5Type type, size_t *n, GError **error) {
    g_autoptr(SmH5Array) array = sm_h5_array_open(file, name, type, error);
    if (!array)
        return NULL;
    *n = array->length;
    g_autofree char *values = g_malloc0(*n * array->value_size + 1);
    return sm_h5_array_read(array, 0, *n, values, error) ? g_steal_pointer(&values) : NULL;
}
