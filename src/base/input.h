/* Reading text files: UTF-8, plain or gzipped, with or without a byte-order mark. */
#pragma once
#include "base/monitor.h"

/* docs/formats.md states these. */
#define SM_MAX_TEXT_BYTES ((size_t)1 << 30)   /* a whole file, or a line of JSON Lines */
#define SM_MAX_LINE_BYTES ((size_t)16 << 20)  /* any other line */
#define SM_MAX_KEPT_BYTES ((size_t)256 << 20) /* see sm_lines_keep */
enum { SM_MAX_KEPT_LINES = 5000000 };

/* The bytes of the file, unpacked, with a NUL after them. For text in an unknown encoding. */
char *sm_read_bytes(const char *path, size_t *n_bytes, GError **error);

/* The whole text, without a byte-order mark. Refuses NULs and invalid UTF-8, naming the line. */
char *sm_read_text(const char *path, GError **error);
char *sm_read_text_up_to(const char *path, size_t max_bytes, GError **error);

/* SHA-256 of the file as stored, in hexadecimal. */
char *sm_file_sha256(const char *path, const SmMonitor *monitor, GError **error);

/* Adds the file as stored to a checksum. */
bool sm_file_hash(const char *path, GChecksum *checksum, const SmMonitor *monitor, GError **error);

/* Streams a file's lines:
 *
 *     char *line;
 *     while ((line = sm_lines_next(lines)))
 *         if (bad) return sm_lines_fail(lines, error, "why");
 *     return sm_lines_finish(lines, error);
 */
typedef struct SmLines SmLines;

SmLines *sm_lines_open(const char *path, GError **error);
SmLines *sm_lines_open_up_to(const char *path, size_t max_line_bytes, GError **error);
SmLines *sm_lines_open_standard_input(size_t max_line_bytes, GError **error);
void sm_lines_free(SmLines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmLines, sm_lines_free)

/* The next line without its LF or CRLF, which the caller may change until the next call. NULL at
 * the end of the file or at a fault. */
char *sm_lines_next(SmLines *lines);

/* Before the first line: the file's first bytes, which need not be UTF-8. */
const char *sm_lines_peek(SmLines *lines);

/* In place of the lines: the whole text, as sm_read_text_up_to gives it. Only freeing follows. */
char *sm_lines_read_all(SmLines *lines, size_t max_bytes, GError **error);

/* If the fault lies only in the bytes of the line last read, reports it, and the reading can go on.
 */
bool sm_lines_skip_fault(SmLines *lines, GError **error);

/* How many of the file's bytes, as stored, have been used so far, or about as many. */
size_t sm_lines_offset(const SmLines *lines);

/* Says that the caller keeps all lines from here on in memory, as one `what`, such as "a document".
 * Too many are then a fault. Each call starts a new count. */
void sm_lines_keep(SmLines *lines, const char *what);

/* By default any line may start with a byte-order mark, as in files joined with cat. After this
 * only the first does, and a later one is text. */
void sm_lines_expect_one_mark(SmLines *lines);

/* Ends the reading with a fault, of which it takes ownership. */
void sm_lines_stop(SmLines *lines, GError *fault);

/* Reports the fault, if one ended the reading. */
bool sm_lines_finish(SmLines *lines, GError **error);

const char *sm_lines_path(const SmLines *lines);

/* The number of the line last read, from 1. */
size_t sm_lines_number(const SmLines *lines);

/* Blames the line last read: "PATH:LINE: message". `format` is a string literal. */
#define sm_lines_fail(lines, error, ...)                                                           \
    (sm_bad_input(error, __VA_ARGS__), sm_lines_blame(lines, error))
#define sm_lines_blame(lines, error)                                                               \
    sm_fail_at(error, "%s:%zu: ", sm_lines_path(lines), sm_lines_number(lines))
