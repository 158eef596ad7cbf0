/* Tables whose columns line up, as plain text or as Markdown that also reads well in a terminal.
 * Cells are always shown as text: markup is escaped and control characters are replaced. */
#pragma once
#include <glib.h>

typedef enum { SM_TABLE_TEXT, SM_TABLE_MARKDOWN } SmTableStyle;

typedef struct SmTable SmTable;

SmTable *sm_table_new(void);
void sm_table_free(SmTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmTable, sm_table_free)

/* Starts a row. The first row is the header; short rows are filled with blanks. */
void sm_table_row(SmTable *table);

/* Add a cell to the row. A column that holds a number is aligned to the right. */
void sm_table_text(SmTable *table, const char *text);
void sm_table_number(SmTable *table, double number, int n_decimals);

/* Every line ends with a newline. The caller frees the text. */
char *sm_table_render(const SmTable *table, SmTableStyle style);
