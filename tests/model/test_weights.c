/* Weight files in each format, whole and damaged. */
#include "base/random.h"
#include "model/weights/file.h"
#include "model/weights/safetensors.h"
#include "support/models.h"

#include <archive.h>
#include <archive_entry.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define LITERAL(text) text, sizeof(text) - 1

static const char *const formats[] = {
    "f32.safetensors", "f16.safetensors", "bf16.safetensors", "f32-legacy.bin", "f16-legacy.bin",
    "bf16-legacy.bin", "f32-zip.bin",     "f16-zip.bin",      "bf16-zip.bin",   "protocol4.bin"};

/* The tensors in each of those files, as elements of one storage. */
static const struct {
    const char *name;
    size_t n_rows, width;
    int elements[12];
} views[] = {
    {"matrix", 3, 4, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
    {"tied", 3, 4, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
    {"transposed", 4, 3, {0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11}},
    {"column", 0, 3, {1, 5, 9}},
    {"corner", 2, 2, {6, 7, 10, 11}},
    {"repeated", 2, 4, {8, 9, 10, 11, 8, 9, 10, 11}},
    {"parameter", 0, 4, {4, 5, 6, 7}},
};

/* Returns whether all views have their values. Sets *error if one cannot be read. */
static bool read_views(const char *path, GError **error) {
    g_autoptr(SmWeightFile) file = sm_weight_file_open(path, error);
    bool is_right = file;
    for (size_t v = 0; !*error && v < G_N_ELEMENTS(views); v++) {
        size_t n = MAX(views[v].n_rows, 1) * views[v].width;
        float *values = nan_floats(n);
        sm_weight_file_read(file, views[v].name, views[v].n_rows, views[v].width, values, error);
        for (size_t i = 0; i < n; i++)
            is_right &= values[i] == (float)(views[v].elements[i] - 5) / 4;
    }
    release_arrays();
    return is_right;
}

static GString *contents_of(const char *format) {
    g_autofree char *bytes = NULL;
    size_t n_bytes;
    assert_true(g_file_get_contents(fixture_path("formats", format), &bytes, &n_bytes, NULL));
    return g_string_new_len(bytes, (gssize)n_bytes);
}

/* In memory, since thousands are written. */
static const char *file_of(const char *bytes, size_t n_bytes) {
    static int file = -1;
    if (file < 0)
        file = memfd_create("weights", MFD_CLOEXEC);
    assert_int_equal(ftruncate(file, (off_t)n_bytes), 0);
    assert_int_equal(pwrite(file, bytes, n_bytes, 0), n_bytes);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    return g_intern_string(path);
}

static void assert_refused(const char *path, const char *cause) {
    GError *error = NULL;
    assert_false(read_views(path, &error));
    assert_true(error && g_str_has_prefix(error->message, path));
    assert_bad_input(&error, cause);
}

TEST(every_format_gives_the_same_values) {
    for (size_t f = 0; f < G_N_ELEMENTS(formats); f++) {
        GError *error = NULL;
        bool is_right = read_views(fixture_path("formats", formats[f]), &error);
        assert_no_error(error);
        assert_true(is_right);
    }
}

static const char *safetensors_of(const char *header, const void *data, size_t n_bytes) {
    uint64_t length = strlen(header);
    g_autoptr(GString) bytes = g_string_new_len((const char *)&length, sizeof length);
    g_string_append_len(g_string_append(bytes, header), data, (gssize)n_bytes);
    return file_of(bytes->str, bytes->len);
}

TEST(every_finite_half_is_widened_exactly) {
    enum { N = 31 * 1024 };
    static uint16_t halves[2 * N];
    static float values[2 * N];
    for (int i = 0; i < N; i++) {
        halves[i] = (uint16_t)i;
        halves[N + i] = (uint16_t)(0x8000 + i);
    }
    g_autoptr(SmWeightFile) file = sm_weight_file_open(
        safetensors_of(
            "{\"x\":{\"dtype\":\"F16\",\"shape\":[2,31744],\"data_offsets\":[0,126976]}}", halves,
            sizeof halves),
        NULL);
    assert_true(sm_weight_file_read(file, "x", 2, N, values, NULL));
    double wanted = 0, gap = 0x1p-24; /* it doubles with each exponent after the first two */
    for (int i = 0; i < N; i++) {
        assert_true(values[i] == wanted && values[N + i] == -wanted);
        gap *= i >= 2048 && i % 1024 == 0 ? 2 : 1;
        wanted += gap;
    }
    assert_true(values[N - 1] == 65504);
}

TEST(a_bad_safetensors_entry_is_named) {
    static const char *const cases[][4] = {
        {"F32", "4,3", "0,48",
         "tensor matrix: its shape is [4, 3], but config.json implies [3, 4]"},
        {"F32", "3,4", "0,44", "it spans 48 bytes, but its storage has 44"},
        {"F16", "3,4", "0,48", "it spans 24 bytes, but its storage has 48"},
        {"F32", "13", "0,52", "its shape is [13]"},
        {"F32", "3,4", "8,56", "cut short"},
        {"F32", "3,4", "48,0", "a start and an end"},
        {"F32", "3,4", "-4,44", "whole numbers"},
        {"F32", "3,1e300", "0,48", "whole numbers"},
        {"F32", "1,1,1,1,1,1,1,3,4", "0,48", "up to 8"},
        {"I8\\u001b", "3,4", "0,12", "unknown dtype 'I8\\033'"},
        {"F32", "3,4", "0,48", "tensor tied is missing"},
    };
    const float data[13] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *header =
            g_strdup_printf("{\"matrix\":{\"dtype\":\"%s\",\"shape\":[%s],\"data_offsets\":[%s]}}",
                            cases[i][0], cases[i][1], cases[i][2]);
        size_t end = g_ascii_strtoull(strchr(cases[i][2], ',') + 1, NULL, 10);
        assert_refused(safetensors_of(header, data, MIN(end, sizeof data)), cases[i][3]);
    }
    assert_refused(
        safetensors_of("{\"matrix\":{\"dtype\":\"F32\",\"shape\":[3,4],\"data_offsets\":[0,48]}}",
                       (const float[12]){[11] = NAN}, 48),
        "tensor matrix: value 11 is not finite");
}

static bool read_vector(const char *path, float values[2], GError **error) {
    g_autoptr(SmWeightFile) file = sm_weight_file_open(path, error);
    return file && sm_weight_file_read(file, "x", 0, 2, values, error);
}

#define ENTRY(name, shape, range)                                                                  \
    "'" name "':{'dtype':'F32','shape':[" shape "],'data_offsets':[" range "]}"

/* The header has ' for ", and the data is the floats 1, 2 and 3. */
static const char *three_floats_under(const char *header) {
    g_autofree char *text = g_strdelimit(g_strdup(header), "'", '"');
    return safetensors_of(text, (const float[]){1, 2, 3}, 3 * sizeof(float));
}

TEST(what_the_safetensors_format_forbids_is_refused) {
    static const char *const cases[][2] = {
        {"{" ENTRY("x", "2", "0,8") "}", "byte 8 of the data belongs to no tensor"},
        {"{" ENTRY("x", "2", "4,12") "}", "byte 0 of the data belongs to no tensor"},
        {"{" ENTRY("x", "1", "0,4") "," ENTRY("y", "1", "8,12") "}", "byte 4 of the data belongs"},
        {"{" ENTRY("x", "2", "0,8") "," ENTRY("y", "2", "4,12") "}", "overlap at byte 4"},
        {"{" ENTRY("x", "3", "0,12") "," ENTRY("y", "3", "0,12") "}", "overlap at byte 0"},
        {"{" ENTRY("x", "1", "0,4") "," ENTRY("x", "3", "0,12") "}", "\"x\" is given twice"},
        {"{'__metadata__':{'step':1}," ENTRY("x", "3", "0,12") "}", "an object of strings"},
        {"{'__metadata__':['a']," ENTRY("x", "3", "0,12") "}", "an object of strings"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(three_floats_under(cases[i][0]), cases[i][1]);
}

TEST(what_the_safetensors_format_allows_is_read) {
    /* Any order, a scalar, empty tensors, and padding that leaves the data unaligned. */
    static const char header[] =
        "{" ENTRY("x", "2", "4,12") "," ENTRY("scalar", "", "0,4") "," ENTRY(
            "y", "0,5", "4,4") "," ENTRY("z", "0", "12,12") ",'__metadata__':{'a':''}}   ";
    assert_int_not_equal(strlen(header) % sizeof(float), 0);
    GError *error = NULL;
    float values[2] = {0};
    read_vector(three_floats_under(header), values, &error);
    assert_no_error(error);
    assert_true(values[0] == 2 && values[1] == 3);
}

TEST(random_tensors_come_back_bit_for_bit) {
    enum { MAX_ARRAYS = 6, MAX_EDGE = 9 };
    static const char *const names[MAX_ARRAYS] = {"a", "a.b", "\"\\", "é 🙂", "", "z\n"};
    for (uint64_t seed = 0; seed < 20; seed++) {
        float values[MAX_ARRAYS][MAX_EDGE * MAX_EDGE], read[MAX_EDGE * MAX_EDGE];
        SmNamedArray arrays[MAX_ARRAYS];
        size_t n_arrays = 1 + seed % MAX_ARRAYS;
        for (size_t a = 0; a < n_arrays; a++) {
            uint64_t key = sm_random(seed, a);
            arrays[a] =
                (SmNamedArray){names[a], key % MAX_EDGE, 1 + (key >> 32) % MAX_EDGE, values[a]};
            for (size_t i = 0; i < G_N_ELEMENTS(read);
                 i++) /* from denormal to nearly the largest */
                values[a][i] = (float)ldexp(sm_random_normal(key, 2 * i),
                                            (int)(sm_random(key, i) % 270) - 145);
        }
        const char *path = scratch_path("random.safetensors");
        assert_true(sm_safetensors_write(path, arrays, n_arrays, NULL));
        g_autoptr(SmWeightFile) file = sm_weight_file_open(path, NULL);
        for (const SmNamedArray *array = arrays; array < arrays + n_arrays; array++) {
            assert_true(
                sm_weight_file_read(file, array->name, array->n_rows, array->width, read, NULL));
            assert_memory_equal(read, array->values,
                                MAX(array->n_rows, 1) * array->width * sizeof *read);
        }
    }
}

/* A legacy file around the main pickle, with one storage "0" of the floats 1 and 2. */
static const char *legacy_of(const char *pickle, size_t n_bytes) {
    g_autoptr(GString) bytes = g_string_new_len(
        LITERAL("\x80\2\x8a\12\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.\x80\2M\xe9\3.\x80\2}."));
    g_string_append_len(bytes, pickle, (gssize)n_bytes);
    g_string_append_len(bytes, LITERAL("]U\0010a.\2\0\0\0\0\0\0\0\0\0\x80\x3f\0\0\0\x40"));
    return file_of(bytes->str, bytes->len);
}

/* As Python 2 writes it: byte strings, long integers, and the items as an argument. */
#define PYTHON2_VECTOR(offset, stride)                                                             \
    "\x80\2ccollections\nOrderedDict\n]](U\1xctorch._utils\n_rebuild_tensor_v2\n"                  \
    "((U\7storagectorch\nFloatStorage\nU\0010U\3cpu\x8a\1\2NtQ" offset "\x8a\1\2\x85" stride       \
    "\x85\x89NtRea\x85R."

TEST(a_pickle_in_the_style_of_python_2_is_read) {
    GError *error = NULL;
    float values[2] = {0};
    read_vector(legacy_of(LITERAL(PYTHON2_VECTOR("\x8a\0", "\x8a\1\1"))), values, &error);
    assert_no_error(error);
    assert_true(values[0] == 1 && values[1] == 2);
}

TEST(a_view_stays_within_its_storage) {
    GError *error = NULL;
    float values[2];
    read_vector(legacy_of(LITERAL(PYTHON2_VECTOR("K\1", "K\1"))), values, &error);
    assert_bad_input(&error, "tensor x: it spans 12 bytes, but its storage has 8");
    read_vector(legacy_of(LITERAL(PYTHON2_VECTOR("K\0", "\x8a\10\0\0\0\0\0\0\0\x40"))), values,
                &error); /* 2^62 floats wrap round to 0 bytes */
    assert_bad_input(&error, "but its storage has 8");
    read_vector(legacy_of(LITERAL(PYTHON2_VECTOR("K\0", "\x8a\1\xff"))), values, &error);
    assert_bad_input(&error, "tensor x is malformed");
}

TEST(an_unknown_import_is_refused_by_name) {
    assert_refused(fixture_path("formats", "module.bin"),
                   "imports 'torch.nn.modules.linear.Linear'");
    assert_refused(legacy_of(LITERAL("cbuiltins\nprint\n)R.")), "imports 'builtins.print'");
    assert_refused(legacy_of(LITERAL("\x8c\2os\x8c\2a\33\x93.")), "imports 'os.a\\033'");
    assert_refused(legacy_of(LITERAL("(ibuiltins\nprint\n.")), "opcode 0x69");
}

TEST(other_files_are_told_apart) {
    assert_refused(file_of(LITERAL("version https://git-lfs.github.com/spec/v1\n")),
                   "git lfs pull");
    assert_refused(file_of(LITERAL("<!DOCTYPE html>")), "neither safetensors nor");
    assert_refused(file_of("", 0), "neither safetensors nor");
    assert_refused(file_of(LITERAL("\x80\2}.")), "not one from torch.save");
    assert_refused(fixture_path("formats", "nested.bin"), "state_dict()");
    assert_refused(fixture_path("formats", NULL), "not a file");
    assert_refused(scratch_path("absent"), "No such file");
}

static const char *zip_of(const char *name, const void *data, size_t n_bytes) {
    const char *path = scratch_path("weights.zip");
    struct archive *zip = archive_write_new();
    struct archive_entry *entry = archive_entry_new();
    archive_write_set_format_zip(zip);
    assert_int_equal(archive_write_open_filename(zip, path), ARCHIVE_OK);
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_write_header(zip, entry);
    archive_write_data(zip, data, n_bytes);
    archive_entry_free(entry);
    assert_int_equal(archive_write_free(zip), ARCHIVE_OK);
    return path;
}

TEST(small_files_cannot_ask_for_much_memory) {
    enum { N = 1 << 20 };
    g_autofree char *nones = g_strnfill(N, 'N');
    assert_refused(legacy_of(nones, N), "steps");
    assert_refused(zip_of("model/data.pkl", nones, N), "times its size");
    assert_refused(zip_of("model/notes.txt", LITERAL("hello")), "without data.pkl");
    assert_refused(legacy_of(LITERAL("Nr\xff\xff\xff\xff.")), "memo number");
    assert_refused(legacy_of(LITERAL("X\xff\xff\xff\xff.")), "cut short");
    assert_refused(file_of(LITERAL("\xff\xff\xff\xff\0\0\0\0{}")), "cut short");
}

TEST(no_entry_of_a_zip_becomes_a_file) {
    const char *const names[] = {scratch_path("entry"), "model/../entry"};
    g_autofree char *before = g_get_current_dir();
    assert_int_equal(chdir(scratch_path(".")), 0);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_refused(zip_of(names[i], LITERAL("hello")), "without data.pkl");
    assert_int_equal(chdir(before), 0);
    assert_false(g_file_test(scratch_path("entry"), G_FILE_TEST_EXISTS));
}

static const char *const damaged_formats[] = {"f16.safetensors", "f16-legacy.bin", "f16-zip.bin",
                                              "protocol4.bin"};

TEST(a_file_cut_anywhere_is_refused) {
    for (size_t f = 0; f < G_N_ELEMENTS(damaged_formats); f++) {
        g_autoptr(GString) bytes = contents_of(damaged_formats[f]);
        for (size_t n = 0; n < bytes->len; n++)
            assert_refused(file_of(bytes->str, n), n > 8 ? "cut short" : "");
    }
}

/* Only a zip archive has checksums, so elsewhere a changed value may pass. */
TEST(changed_bytes_cause_no_crash) {
    for (size_t f = 0; f < G_N_ELEMENTS(damaged_formats); f++) {
        g_autoptr(GString) whole = contents_of(damaged_formats[f]);
        int n_refused = 0;
        for (uint64_t trial = 0; trial < 2000; trial++) {
            g_autoptr(GString) bytes = g_string_new_len(whole->str, (gssize)whole->len);
            for (uint64_t i = 0; i <= trial % 3; i++) {
                uint64_t bits = sm_random(trial, i);
                bytes->str[bits % bytes->len] = (char)(bits >> 56);
            }
            GError *error = NULL;
            bool is_right = read_views(file_of(bytes->str, bytes->len), &error);
            if (!error) {
                assert_true(is_right || whole->str[0] != 'P');
                continue;
            }
            assert_bad_input(&error, "/proc/self/fd/");
            n_refused++;
        }
        assert_true(n_refused > 500);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_the_same_values),
        cmocka_unit_test(every_finite_half_is_widened_exactly),
        cmocka_unit_test(a_bad_safetensors_entry_is_named),
        cmocka_unit_test(what_the_safetensors_format_forbids_is_refused),
        cmocka_unit_test(what_the_safetensors_format_allows_is_read),
        cmocka_unit_test(random_tensors_come_back_bit_for_bit),
        cmocka_unit_test(a_pickle_in_the_style_of_python_2_is_read),
        cmocka_unit_test(a_view_stays_within_its_storage),
        cmocka_unit_test(an_unknown_import_is_refused_by_name),
        cmocka_unit_test(other_files_are_told_apart),
        cmocka_unit_test(small_files_cannot_ask_for_much_memory),
        cmocka_unit_test(no_entry_of_a_zip_becomes_a_file),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(changed_bytes_cause_no_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
