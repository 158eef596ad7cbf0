#include "support/check.h"

#include "base/input.h"
#include "base/json.h"
#include "base/output.h"

#include <string.h>
#include <zlib.h>

static char *lines_of(const char *path, GError **error) {
    g_autoptr(SmLines) lines = sm_lines_open(path, error);
    g_autoptr(GString) joined = g_string_new(NULL);
    for (const char *line; lines && (line = sm_lines_next(lines));)
        g_string_append_printf(joined, "%s|", line);
    return lines && sm_lines_finish(lines, error) ? g_strdup(joined->str) : NULL;
}

TEST(lines_are_the_same_however_the_file_was_saved) {
    const char *const texts[] = {"é\n\nb\n", "é\r\n\r\nb\r\n", "\xef\xbb\xbfé\n\nb", "é\n\nb\r"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *joined = lines_of(scratch_file("lines", texts[i]), NULL);
        assert_string_equal(joined, "é||b|");
    }
}

TEST(a_long_gzipped_line_is_whole_and_a_cut_one_is_refused) {
    g_autofree char *line = g_strnfill(200000, 'x');
    const char *path = scratch_path("long.gz");
    gzFile file = gzopen(path, "wb");
    gzputs(file, line);
    gzclose(file);
    g_autofree char *joined = lines_of(path, NULL);
    assert_int_equal(strlen(joined), 200001);

    g_autofree char *packed = NULL;
    size_t n_bytes;
    GError *error = NULL;
    assert_true(g_file_get_contents(path, &packed, &n_bytes, NULL));
    assert_true(sm_write_file(path, packed, n_bytes / 2, NULL));
    assert_null(lines_of(path, &error));
    assert_bad_input(&error, "long.gz: unexpected end of file");
}

TEST(another_encoding_or_line_end_is_named_by_line) {
    GError *error = NULL;
    const char *path = scratch_file("latin", "a\ncaf\xe9\n");
    assert_null(lines_of(path, &error));
    assert_bad_input(&error, "latin:2: byte 0xe9 is not UTF-8");
    assert_null(sm_read_text(path, &error));
    assert_bad_input(&error, "latin:2: byte 0xe9 is not UTF-8");
    assert_null(lines_of(scratch_file("mac", "a\rb\r"), &error));
    assert_bad_input(&error, "mac:1: lines end in a bare CR");
}

TEST(json_that_cjson_would_misread_is_refused) {
    const char *const cases[][2] = {
        {"{\"a\": \"x\\u0000y\"}", "f:1:9: invalid JSON: a NUL or malformed"},
        {"[\n\"\\uZZZZ\"]", "f:2:2: invalid JSON: a NUL or malformed"},
        {"{}\n{}", "f:2:1: invalid JSON: more text after the first value"},
        {"{\"a\": [1,", "the text ends too early"},
        {"", "f:1:1: invalid JSON"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = NULL;
        assert_null(sm_json_parse(cases[i][0], "f", 1, &error));
        assert_bad_input(&error, cases[i][1]);
    }
    g_autoptr(cJSON) escaped_backslash = sm_json_parse("\"\\\\u0000\"", "f", 1, NULL);
    assert_string_equal(cJSON_GetStringValue(escaped_backslash), "\\u0000");
}

TEST(only_brackets_outside_strings_nest) {
    g_autofree char *opening = g_strnfill(CJSON_NESTING_LIMIT, '[');
    g_autofree char *closing = g_strnfill(CJSON_NESTING_LIMIT, ']');
    g_autofree char *deepest = g_strconcat(opening, "\"\\\"[{\\\\\", \"[\"", closing, NULL);
    g_autoptr(cJSON) json = sm_json_parse(deepest, "f", 1, NULL);
    assert_non_null(json);
    g_autofree char *deeper = g_strconcat("[\"\\\\\",", deepest, "]", NULL);
    GError *error = NULL;
    assert_null(sm_json_parse(deeper, "f", 1, &error));
    assert_bad_input(&error, "nests deeper than the limit of 1000");
}

TEST(an_output_that_is_not_committed_leaves_the_old_file_alone) {
    const char *path = scratch_file("out/file", "old");
    SmOutput *output = sm_output_file(path, NULL);
    fputs("new", sm_output_stream(output));
    sm_output_free(output);

    g_autofree char *text = sm_read_text(path, NULL);
    assert_string_equal(text, "old");
    g_autoptr(GDir) folder = g_dir_open(scratch_path("out"), 0, NULL);
    assert_string_equal(g_dir_read_name(folder), "file");
    assert_null(g_dir_read_name(folder));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_the_same_however_the_file_was_saved),
        cmocka_unit_test(a_long_gzipped_line_is_whole_and_a_cut_one_is_refused),
        cmocka_unit_test(another_encoding_or_line_end_is_named_by_line),
        cmocka_unit_test(json_that_cjson_would_misread_is_refused),
        cmocka_unit_test(only_brackets_outside_strings_nest),
        cmocka_unit_test(an_output_that_is_not_committed_leaves_the_old_file_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
