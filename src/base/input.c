#include "base/input.h"

#include "base/stop.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 16 };
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

struct SmLines {
    char *path;
    gzFile file;
    GString *buffer;
    size_t next; /* where the unread part of the buffer starts */
    size_t number;
    GError *fault;
};

SmLines *sm_lines_open(const char *path, GError **error) {
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        sm_bad_input(error, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    SmLines *lines = g_new(SmLines, 1);
    *lines = (SmLines){.path = g_strdup(path), .file = file, .buffer = g_string_new(NULL)};
    return lines;
}

void sm_lines_free(SmLines *lines) {
    if (!lines)
        return;
    gzclose(lines->file);
    if (lines->buffer)
        g_string_free(lines->buffer, TRUE);
    g_clear_error(&lines->fault);
    g_free(lines->path);
    g_free(lines);
}

/* Adds a block to the buffer. False at the end of the file or at a fault. */
static bool read_block(SmLines *lines) {
    size_t length = lines->buffer->len;
    if (length > SM_MAX_TEXT_BYTES)
        return sm_bad_input(&lines->fault,
                            "%s: more than 1 GiB in one piece; use JSON Lines or smaller files",
                            lines->path);
    g_string_set_size(lines->buffer, length + BLOCK_BYTES);
    int n_read = gzread(lines->file, lines->buffer->str + length, BLOCK_BYTES);
    g_string_set_size(lines->buffer, length + (size_t)MAX(n_read, 0));
    int status;
    const char *message = gzerror(lines->file, &status); /* it starts with the path */
    if (status != Z_OK)
        return sm_bad_input(&lines->fault, "%s", message);
    return n_read > 0;
}

static bool check_utf8(const char *text, size_t n_bytes, const char *path, size_t line,
                       GError **error) {
    const char *bad;
    if (g_utf8_validate_len(text, n_bytes, &bad))
        return true;
    for (const char *c = text; c < bad; c++)
        line += *c == '\n';
    return sm_bad_input(error, "%s:%zu: byte 0x%02x is not UTF-8 text; save the file as UTF-8",
                        path, line, (unsigned char)*bad);
}

char *sm_lines_next(SmLines *lines) {
    GString *buffer = lines->buffer;
    size_t searched = lines->next;
    char *end;
    while (!(end = memchr(buffer->str + searched, '\n', buffer->len - searched))) {
        g_string_erase(buffer, 0, (gssize)lines->next);
        lines->next = 0;
        searched = buffer->len;
        if (lines->fault || !read_block(lines)) {
            if (lines->fault || buffer->len == 0)
                return NULL;
            g_string_append_c(buffer, '\n');
        }
    }
    char *line = buffer->str + lines->next;
    lines->next = (size_t)(end + 1 - buffer->str);
    lines->number++;
    if (lines->fault ||
        !check_utf8(line, (size_t)(end - line), lines->path, lines->number, &lines->fault))
        return NULL;
    while (end > line && end[-1] == '\r')
        end--;
    *end = '\0';
    if (strchr(line, '\r')) { /* the whole file would pass for one line */
        sm_lines_fail(lines, &lines->fault,
                      "lines end in a bare CR; save the file with LF or CRLF");
        return NULL;
    }
    /* Files joined with cat keep their marks, so one may start any line. */
    return g_str_has_prefix(line, BYTE_ORDER_MARK) ? line + strlen(BYTE_ORDER_MARK) : line;
}

bool sm_lines_finish(SmLines *lines, GError **error) {
    if (!lines->fault)
        return true;
    g_propagate_error(error, g_error_copy(lines->fault));
    return false;
}

const char *sm_lines_path(const SmLines *lines) {
    return lines->path;
}

size_t sm_lines_number(const SmLines *lines) {
    return lines->number;
}

char *sm_read_bytes(const char *path, size_t *n_bytes, GError **error) {
    g_autoptr(SmLines) lines = sm_lines_open(path, error);
    if (!lines)
        return NULL;
    while (read_block(lines))
        continue;
    if (!sm_lines_finish(lines, error))
        return NULL;
    *n_bytes = lines->buffer->len;
    return g_string_free(g_steal_pointer(&lines->buffer), FALSE);
}

char *sm_read_text(const char *path, GError **error) {
    size_t n_bytes;
    g_autofree char *text = sm_read_bytes(path, &n_bytes, error);
    if (!text || !check_utf8(text, n_bytes, path, 1, error))
        return NULL;
    size_t mark_bytes = strlen(BYTE_ORDER_MARK);
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        memmove(text, text + mark_bytes, n_bytes - mark_bytes + 1);
    return g_steal_pointer(&text);
}

char *sm_file_sha256(const char *path, GError **error) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        sm_bad_input(error, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[BLOCK_BYTES];
    bool ok = true;
    for (size_t n; ok && (n = fread(block, 1, sizeof block, file)) > 0; ok = sm_stop_check(error))
        g_checksum_update(checksum, block, (gssize)n);
    ok = ok && (!ferror(file) || sm_bad_input(error, "%s: %s", path, g_strerror(errno)));
    fclose(file);
    return ok ? g_strdup(g_checksum_get_string(checksum)) : NULL;
}
