#include "eval/slices.h"

#include "base/input.h"
#include "base/log.h"

#include <string.h>

enum { MAX_LABEL_COLUMNS = 100 };

static void free_slice(void *data) {
    SmQuestionSlice *slice = data;
    g_free(slice->value);
    g_array_unref(slice->items);
    g_free(slice);
}

static void free_slicing(void *data) {
    SmSlicing *slicing = data;
    g_free(slicing->name);
    g_ptr_array_unref(slicing->slices);
    g_free(slicing);
}

GPtrArray *sm_slicings_new(void) {
    return g_ptr_array_new_with_free_func(free_slicing);
}

/* The number that a value such as "-2", "3-5" or "10+" starts with; any other sorts after them. */
static double leading_number(const char *value) {
    return g_ascii_isdigit(value[*value == '-']) ? g_ascii_strtod(value, NULL) : G_MAXDOUBLE;
}

static int compare_slices(const void *first, const void *second) {
    const SmQuestionSlice *a = *(SmQuestionSlice *const *)first,
                          *b = *(SmQuestionSlice *const *)second;
    if (leading_number(a->value) != leading_number(b->value))
        return leading_number(a->value) < leading_number(b->value) ? -1 : 1;
    if (a->items->len != b->items->len)
        return a->items->len > b->items->len ? -1 : 1;
    return strcmp(a->value, b->value);
}

/* values: [n_items], NULL or "" for none. */
static bool add_slicing(GPtrArray *slicings, const char *name, const char *const *values,
                        size_t n_items, GError **error) {
    for (guint i = 0; i < slicings->len; i++)
        if (strcmp(((SmSlicing *)slicings->pdata[i])->name, name) == 0)
            return sm_bad_input(error, "scores by '%s' are asked for twice", name);
    SmSlicing *slicing = g_new(SmSlicing, 1);
    *slicing = (SmSlicing){g_strdup(name), g_ptr_array_new_with_free_func(free_slice)};
    g_autoptr(GHashTable) by_value = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < n_items; i++) {
        const char *value = values[i] && *values[i] ? values[i] : "(none)";
        SmQuestionSlice *slice = g_hash_table_lookup(by_value, value);
        if (!slice) {
            slice = g_new(SmQuestionSlice, 1);
            *slice = (SmQuestionSlice){g_strdup(value), g_array_new(FALSE, FALSE, sizeof(size_t))};
            g_ptr_array_add(slicing->slices, slice);
            g_hash_table_insert(by_value, slice->value, slice);
        }
        g_array_append_val(slice->items, i);
    }
    g_ptr_array_sort(slicing->slices, compare_slices);
    g_ptr_array_add(slicings, slicing);
    return true;
}

static char *list_attributes(const SmGold *gold) {
    GString *list = g_string_new("title");
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < gold->n_items; i++) {
        const cJSON *attribute;
        cJSON_ArrayForEach (attribute, gold->items[i].question->attributes)
            if (g_hash_table_add(seen, attribute->string))
                g_string_append_printf(list, ", %s", attribute->string);
    }
    return g_string_free(list, FALSE);
}

bool sm_slicings_add_attribute(GPtrArray *slicings, const SmGold *gold, const char *name,
                               GError **error) {
    g_autofree const char **values = g_new(const char *, gold->n_items);
    bool is_known = false;
    for (size_t i = 0; i < gold->n_items; i++) {
        values[i] = cJSON_GetStringValue(sm_json_get(gold->items[i].question->attributes, name));
        if (!values[i] && strcmp(name, "title") == 0)
            values[i] = gold->items[i].article->title;
        is_known |= values[i] != NULL;
    }
    if (is_known)
        return add_slicing(slicings, name, values, gold->n_items, error);
    g_autofree char *known = list_attributes(gold);
    return sm_bad_input(error, "no question has the attribute '%s'; known: %s", name, known);
}

/* Reads one field, quoted as spreadsheets do or bare. Returns where it ends, or NULL. */
static const char *read_field(const char *c, char separator, GString *field) {
    const char *opening = c + strspn(c, " ");
    if (*opening == '"') {
        for (c = opening + 1; *c != '"' || *++c == '"'; c++) {
            if (!*c)
                return NULL;
            g_string_append_c(field, *c);
        }
    }
    const char *end = strchrnul(c, separator);
    g_string_append_len(field, c, end - c);
    return end;
}

/* Of char *, without the empty fields at the end. NULL if a quotation is left open. */
static GPtrArray *split_fields(const char *line, char separator) {
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func(g_free);
    do {
        g_autoptr(GString) field = g_string_new(NULL);
        if (!(line = read_field(line, separator, field)))
            return NULL;
        /* A label is the same however its accents are encoded; an id must stay as it is. */
        const char *text = g_strstrip(field->str);
        g_ptr_array_add(fields,
                        fields->len ? g_utf8_normalize(text, -1, G_NORMALIZE_NFC) : g_strdup(text));
    } while (*line++);
    while (fields->len > 0 && !*(char *)fields->pdata[fields->len - 1])
        g_ptr_array_remove_index(fields, fields->len - 1);
    return g_steal_pointer(&fields);
}

/* Fills `rows`, from ids to their fields. A header is the row under the empty id. */
static bool read_labels(const char *path, GHashTable *rows, guint *n_fields, GError **error) {
    g_autoptr(SmLines) lines = sm_lines_open(path, error);
    if (!lines)
        return false;
    g_autofree char *name = g_ascii_strdown(path, -1);
    char separator = g_str_has_suffix(name, ".csv") ? ',' : '\t';
    for (char *line; (line = sm_lines_next(lines));) {
        g_autoptr(GPtrArray) fields = split_fields(line, separator);
        if (!fields)
            return sm_lines_fail(lines, error, "a quotation mark is not closed on its line");
        if (fields->len == 0)
            continue;
        char *id = fields->pdata[0];
        if (!*id)
            return sm_lines_fail(lines, error, "the first column must hold a question's id");
        if (fields->len > 1 + MAX_LABEL_COLUMNS)
            return sm_lines_fail(lines, error, "more than %d columns of labels", MAX_LABEL_COLUMNS);
        if (g_ascii_strcasecmp(id, "id") == 0)
            *id = '\0';
        if (g_hash_table_contains(rows, id))
            return sm_lines_fail(lines, error,
                                 "'%s' is labelled twice; the first column must hold ids",
                                 *id ? id : "id");
        *n_fields = MAX(*n_fields, fields->len);
        g_hash_table_insert(rows, id, g_steal_pointer(&fields));
    }
    return sm_lines_finish(lines, error);
}

static const char *field_of(GHashTable *rows, const char *id, guint column) {
    const GPtrArray *fields = g_hash_table_lookup(rows, id);
    return fields && column < fields->len ? fields->pdata[column] : "";
}

bool sm_slicings_add_labels(GPtrArray *slicings, const SmGold *gold, const char *path,
                            GError **error) {
    g_autoptr(GHashTable) rows =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    guint n_fields = 0;
    if (!read_labels(path, rows, &n_fields, error))
        return false;
    g_autofree const char **values = g_new(const char *, gold->n_items);
    guint n_known = 0, n_rows = g_hash_table_size(rows) - (guint)g_hash_table_contains(rows, "");
    for (size_t i = 0; i < gold->n_items; i++) {
        values[i] = g_hash_table_contains(rows, gold->items[i].question->id) ? "listed" : NULL;
        n_known += values[i] != NULL;
    }
    if (n_known == 0)
        return sm_bad_input(error,
                            "%s: no line starts with a question's id, such as '%s'; columns are "
                            "separated by tabs, or by commas in a .csv file",
                            path, gold->items[0].question->id);
    if (n_known < n_rows)
        sm_warn("%s: %u of %u lines are not about these questions", path, n_rows - n_known, n_rows);

    for (guint column = 1; column < MAX(n_fields, 2); column++) {
        for (size_t i = 0; n_fields > 1 && i < gold->n_items; i++)
            values[i] = field_of(rows, gold->items[i].question->id, column);
        const char *heading = field_of(rows, "", column);
        g_autofree char *numbered = g_strdup_printf("label_%u", column);
        const char *name = *heading ? heading : n_fields > 2 ? numbered : "label";
        if (!add_slicing(slicings, name, values, gold->n_items, error))
            return sm_fail_at(error, "%s: ", path);
    }
    return true;
}

cJSON *sm_slicings_report(const GPtrArray *slicings, const SmScores *scores) {
    cJSON *report = cJSON_CreateObject();
    for (guint i = 0; i < slicings->len; i++) {
        const SmSlicing *slicing = slicings->pdata[i];
        cJSON *rows = cJSON_AddObjectToObject(report, slicing->name);
        for (guint s = 0; s < slicing->slices->len; s++) {
            const SmQuestionSlice *slice = slicing->slices->pdata[s];
            cJSON *row = cJSON_AddObjectToObject(rows, slice->value);
            cJSON_AddNumberToObject(row, "questions", slice->items->len);
            sm_scores_report(scores, slice->items, row);
        }
    }
    return report;
}
