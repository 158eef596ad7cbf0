/* The figures of datasets as text. Everything goes through tables, which keep users' text from
 * steering the terminal. */
#include "base/table.h"
#include "eval/inspection/inspection.h"

#include <math.h>

enum { BAR_CELLS = 40 };

/* A row of the summary: its label, and the keys that lead to its value in each report. */
enum { MAX_KEYS = 3 };
typedef struct {
    const char *label;
    const char *keys[MAX_KEYS];
    int n_decimals;
} Row;

static const Row text_rows[] = {
    {"kind", {"kind"}, 0},
    {"layers", {"layers"}, 0},
    {"documents", {"documents"}, 0},
    {"sentences", {"sentences"}, 0},
    {"words", {"words"}, 0},
    {"mentions", {"mentions"}, 0},
    {"entities", {"entities"}, 0},
    {"  with one mention", {"singletons"}, 0},
    {"bridges", {"bridges"}, 0},
    {"VP-ellipsis triggers", {"vpe_triggers"}, 0},
    {"sluice triggers", {"sluice_triggers"}, 0},
    {"doubts", {"doubts"}, 0},
    {"articles", {"articles"}, 0},
    {"contexts", {"contexts"}, 0},
    {"pairs", {"questions"}, 0},
    {"  with an answer", {"answered"}, 0},
    {"  rightly without one", {"impossible"}, 0},
    {"  answer outside the context", {"answer_outside"}, 0},
    {"mean words in a context", {"lengths", "context_words", "mean"}, 1},
    {"mean words in a question", {"lengths", "question_words", "mean"}, 1},
    {"mean words in an answer", {"lengths", "answer_words", "mean"}, 1},
};

static const Row window_rows[] = {
    {"max_length", {"windows", "max_length"}, 0},
    {"window_step", {"windows", "window_step"}, 0},
    {"max_question", {"windows", "max_question"}, 0},
    {"cropped questions", {"windows", "cropped_questions"}, 0},
    {"questions that training skips", {"windows", "unusable_questions"}, 0},
    {"tokens in all windows", {"windows", "tokens"}, 0},
    {"windows", {"windows", "total"}, 0},
    {"  with the first answer", {"windows", "first_answer"}, 0},
    {"  with only a later answer", {"windows", "other_answer"}, 0},
    {"  without the answer", {"windows", "no_answer"}, 0},
    {"  rightly without one", {"windows", "impossible"}, 0},
    {"  of skipped questions", {"windows", "unusable"}, 0},
};

static const cJSON *value_of(const cJSON *report, const Row *row) {
    for (size_t i = 0; i < MAX_KEYS && row->keys[i]; i++)
        report = sm_json_get(report, row->keys[i]);
    return report;
}

static void add_names(SmTable *table, const cJSON *names) {
    g_autoptr(GString) joined = g_string_new(NULL);
    const cJSON *name;
    cJSON_ArrayForEach (name, names)
        g_string_append_printf(joined, "%s%s", joined->len ? "," : "", name->valuestring);
    sm_table_text(table, joined->str);
}

/* Leaves out a row that no report has. */
static void add_row(SmTable *table, const cJSON *reports, const Row *row) {
    const cJSON *report = reports->child;
    while (report && !value_of(report, row))
        report = report->next;
    if (!report)
        return;
    sm_table_labelled_row(table, row->label);
    cJSON_ArrayForEach (report, reports) {
        const cJSON *value = value_of(report, row);
        if (cJSON_IsNumber(value))
            sm_table_number(table, value->valuedouble, row->n_decimals);
        else if (cJSON_IsArray(value))
            add_names(table, value);
        else
            sm_table_text(table, cJSON_IsString(value) ? value->valuestring : "-");
    }
}

/* The keys that any report has in a section, in order of appearance. */
static GPtrArray *section_keys(const cJSON *reports, const char *section) {
    GPtrArray *keys = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *report, *member;
    cJSON_ArrayForEach (report, reports) {
        const cJSON *members = sm_json_get(report, section);
        cJSON_ArrayForEach (member, members)
            if (g_hash_table_add(seen, member->string))
                g_ptr_array_add(keys, member->string);
    }
    return keys;
}

static void add_section(SmTable *table, const cJSON *reports, const char *section,
                        const char *prefix, int n_decimals) {
    g_autoptr(GPtrArray) keys = section_keys(reports, section);
    for (guint i = 0; i < keys->len; i++) {
        g_autofree char *label = g_strconcat(prefix, keys->pdata[i], NULL);
        add_row(table, reports, &(Row){label, {section, keys->pdata[i]}, n_decimals});
    }
}

static void add_overlap(SmTable *table, const cJSON *reports) {
    g_autoptr(GPtrArray) paths = section_keys(reports, "overlap");
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        g_autofree char *label = g_strconcat("% of text also in ", path, NULL);
        add_row(table, reports, &(Row){label, {"overlap", path, "text_percent"}, 1});
        add_row(table, reports, &(Row){"  shared articles", {"overlap", path, "articles"}, 0});
        add_row(table, reports, &(Row){"  shared pairs", {"overlap", path, "questions"}, 0});
    }
}

static void append_histogram(GString *out, const cJSON *lengths) {
    const cJSON *bins = sm_json_get(lengths, "histogram"), *bin;
    double most = 1;
    cJSON_ArrayForEach (bin, bins)
        most = fmax(most, sm_json_get_number(bin, "count"));
    g_autofree char *name = g_strdelimit(g_strdup(lengths->string), "_", ' ');
    g_autofree char *summary =
        g_strdup_printf("mean %.1f, least %.0f, most %.0f", sm_json_get_number(lengths, "mean"),
                        sm_json_get_number(lengths, "min"), sm_json_get_number(lengths, "max"));
    g_autoptr(SmTable) table = sm_table_with_header(name, "count", summary);
    cJSON_ArrayForEach (bin, bins) {
        double from = sm_json_get_number(bin, "from"), to = sm_json_get_number(bin, "to"),
               count = sm_json_get_number(bin, "count");
        g_autofree char *range =
            from == to ? g_strdup_printf("%.0f", to) : g_strdup_printf("%.0f-%.0f", from, to);
        g_autofree char *bar = g_strnfill((size_t)ceil(BAR_CELLS * count / most), '#');
        sm_table_labelled_row(table, range);
        sm_table_number(table, count, 0);
        sm_table_text(table, bar);
    }
    sm_table_append(table, out);
}

char *sm_inspection_render(const cJSON *reports) {
    g_autoptr(SmTable) table = sm_table_new();
    add_row(table, reports, &(Row){"", {"path"}, 0});
    for (size_t i = 0; i < G_N_ELEMENTS(text_rows); i++)
        add_row(table, reports, &text_rows[i]);
    add_section(table, reports, "dropped", "dropped: ", 0);
    for (size_t i = 0; i < G_N_ELEMENTS(window_rows); i++)
        add_row(table, reports, &window_rows[i]);
    add_section(table, reports, "ceiling", "ceiling: ", 2);
    add_section(table, reports, "decoder_ceiling", "decoder's ceiling: ", 2);
    add_row(table, reports, &(Row){"pairs behind the ceilings, about", {"ceiling_questions"}, 0});
    add_overlap(table, reports);

    GString *out = g_string_new(NULL);
    sm_table_append(table, out);
    const cJSON *all_lengths = reports->child->next ? NULL : sm_json_get(reports->child, "lengths");
    const cJSON *lengths;
    cJSON_ArrayForEach (lengths, all_lengths)
        append_histogram(out, lengths);
    return g_string_free(out, FALSE);
}
