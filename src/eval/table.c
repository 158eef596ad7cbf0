#include "eval/table.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_PADDED_WIDTH = 100 }; /* a longer cell sticks out rather than widen every row */

typedef struct {
    size_t width;
    bool is_numeric;
} Column;

struct SmTable {
    GPtrArray *rows; /* of GPtrArray of char * */
    GArray *columns; /* of Column; widths are set while rendering a copy */
};

SmTable *sm_table_new(void) {
    SmTable *table = g_new(SmTable, 1);
    table->rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    table->columns = g_array_new(FALSE, TRUE, sizeof(Column));
    return table;
}

void sm_table_free(SmTable *table) {
    if (!table)
        return;
    g_ptr_array_unref(table->rows);
    g_array_unref(table->columns);
    g_free(table);
}

void sm_table_row(SmTable *table) {
    g_ptr_array_add(table->rows, g_ptr_array_new_with_free_func(g_free));
}

static Column *add_cell(SmTable *table, char *text) {
    g_assert(table->rows->len > 0);
    GPtrArray *row = table->rows->pdata[table->rows->len - 1];
    g_ptr_array_add(row, text);
    g_array_set_size(table->columns, MAX(table->columns->len, row->len));
    return &g_array_index(table->columns, Column, row->len - 1);
}

void sm_table_text(SmTable *table, const char *text) {
    add_cell(table, g_utf8_make_valid(text, -1));
}

void sm_table_number(SmTable *table, double number, int n_decimals) {
    add_cell(table, g_strdup_printf("%.*f", n_decimals, number))->is_numeric = true;
}

static bool is_markup(const char *text, const char *c) {
    if (*c == '_') /* between letters it is plain, which keeps exact_match readable */
        return c == text || !g_ascii_isalnum(c[-1]) || !g_ascii_isalnum(c[1]);
    return strchr("\\|*`[]<>&~$", *c) != NULL;
}

static bool changes_direction(gunichar c) {
    return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

/* The cell as it is shown, and the terminal columns that it takes. */
static char *show(const GPtrArray *row, guint column, SmTableStyle style, size_t *width) {
    const char *text = column < row->len ? row->pdata[column] : "";
    GString *shown = g_string_new(NULL);
    *width = 0;
    for (const char *c = text; *c; c = g_utf8_next_char(c)) {
        gunichar u = g_utf8_get_char(c);
        if (g_unichar_isspace(u))
            u = ' ';
        else if (g_unichar_iscntrl(u) || changes_direction(u))
            u = 0xfffd;
        if (style == SM_TABLE_MARKDOWN && is_markup(text, c)) {
            g_string_append_c(shown, '\\');
            ++*width;
        }
        g_string_append_unichar(shown, u);
        *width += g_unichar_iszerowidth(u) ? 0 : g_unichar_iswide(u) ? 2 : 1;
    }
    return g_string_free(shown, FALSE);
}

static void append_row(GString *out, const GPtrArray *row, const GArray *columns,
                       SmTableStyle style) {
    size_t line_start = out->len;
    for (guint i = 0; i < columns->len; i++) {
        Column column = g_array_index(columns, Column, i);
        size_t width;
        g_autofree char *cell = show(row, i, style, &width);
        int padding = width < column.width ? (int)(column.width - width) : 0;
        g_string_append_printf(
            out, "%s%*s%s%*s ", style == SM_TABLE_MARKDOWN ? "| " : (i ? " " : ""),
            column.is_numeric ? padding : 0, "", cell, column.is_numeric ? 0 : padding, "");
    }
    if (style == SM_TABLE_MARKDOWN)
        g_string_append_c(out, '|');
    while (out->len > line_start && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

static void append_rule(GString *out, const GArray *columns) {
    for (guint i = 0; i < columns->len; i++) {
        Column column = g_array_index(columns, Column, i);
        g_autofree char *dashes = g_strnfill(column.width + 1, '-');
        g_string_append_printf(out, "|%s%c", dashes, column.is_numeric ? ':' : '-');
    }
    g_string_append(out, "|\n");
}

char *sm_table_render(const SmTable *table, SmTableStyle style) {
    g_autoptr(GArray) columns = g_array_copy(table->columns);
    for (guint r = 0; r < table->rows->len; r++)
        for (guint i = 0; i < columns->len; i++) {
            Column *column = &g_array_index(columns, Column, i);
            size_t width;
            g_free(show(table->rows->pdata[r], i, style, &width));
            column->width = MAX(column->width, MIN(width, MAX_PADDED_WIDTH));
        }
    GString *out = g_string_new(NULL);
    for (guint r = 0; r < table->rows->len; r++) {
        append_row(out, table->rows->pdata[r], columns, style);
        if (r == 0 && style == SM_TABLE_MARKDOWN)
            append_rule(out, columns);
    }
    return g_string_free(out, FALSE);
}
