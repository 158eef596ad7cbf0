/* One example as text, through tables too. */
#include "base/table.h"
#include "eval/inspection/inspection.h"

static const char *string(const cJSON *object, const char *key) {
    return cJSON_GetStringValue(sm_json_get(object, key));
}

static void add_field(SmTable *table, const char *label, const char *text) {
    if (!text)
        return;
    sm_table_labelled_row(table, label);
    sm_table_text(table, text);
}

static void add_fields(SmTable *table, const cJSON *object) {
    const cJSON *member;
    cJSON_ArrayForEach (member, object) {
        g_autofree char *printed = sm_json_print(member, false);
        add_field(table, member->string, cJSON_IsString(member) ? member->valuestring : printed);
    }
}

char *sm_inspection_render_fields(const cJSON *object) {
    g_autoptr(SmTable) table = sm_table_new();
    add_fields(table, object);
    return sm_table_render(table, SM_TABLE_TEXT);
}

static void add_span(SmTable *table, const char *label, const cJSON *span) {
    if (!sm_json_get(span, "start")) {
        add_field(table, label, string(span, "text"));
        return;
    }
    g_autofree char *text =
        g_strdup_printf("%s  (%.0f-%.0f)", string(span, "text"), sm_json_get_number(span, "start"),
                        sm_json_get_number(span, "end"));
    add_field(table, label, text);
}

/* The context with the first answer in [[ ]] and the anaphor in {{ }}. */
static char *highlight(const cJSON *example) {
    const cJSON *answer = sm_json_get(example, "answers")->child;
    const cJSON *anaphor = sm_json_get(example, "anaphor");
    const struct {
        double offset; /* NaN if there is no such span */
        const char *text;
    } marks[] = {{sm_json_get_number(anaphor, "end"), "}}"},
                 {sm_json_get_number(answer, "end"), "]]"},
                 {sm_json_get_number(answer, "start"), "[["},
                 {sm_json_get_number(anaphor, "start"), "{{"}};
    GString *out = g_string_new(NULL);
    int32_t offset = 0;
    for (const char *c = string(example, "context");; c = g_utf8_next_char(c), offset++) {
        for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
            if (marks[i].offset == offset)
                g_string_append(out, marks[i].text);
        if (!*c)
            return g_string_free(out, FALSE);
        g_string_append_unichar(out, g_utf8_get_char(c));
    }
}

static void append_window(GString *out, const cJSON *window, int ordinal) {
    const cJSON *gold = sm_json_get(window, "gold")->child, *tokens = sm_json_get(window, "tokens");
    g_autoptr(GString) text = g_string_new(NULL);
    int position = 0;
    const cJSON *token;
    cJSON_ArrayForEach (token, tokens) {
        g_string_append_printf(text, "%s%s%s%s", position ? " " : "",
                               gold && gold->child->valueint == position ? "[[" : "",
                               token->valuestring,
                               gold && gold->child->next->valueint == position ? "]]" : "");
        position++;
    }
    g_autofree char *role = g_strdelimit(g_strdup(string(window, "role")), "_", ' ');
    g_autofree char *heading =
        g_strdup_printf("window %d: %s; %d tokens; characters %.0f-%.0f", ordinal, role, position,
                        sm_json_get_number(window, "start"), sm_json_get_number(window, "end"));
    g_autoptr(SmTable) table = sm_table_new();
    sm_table_labelled_row(table, heading);
    sm_table_labelled_row(table, text->str);
    sm_table_append(table, out);
}

char *sm_inspection_render_example(const cJSON *example) {
    if (sm_json_get(example, "layers"))
        return sm_inspection_render_document(example);
    g_autoptr(SmTable) table = sm_table_new();
    static const char *const plain_keys[] = {"id", "title", "kind", "question"};
    for (size_t i = 0; i < G_N_ELEMENTS(plain_keys); i++)
        add_field(table, plain_keys[i], string(example, plain_keys[i]));
    add_span(table, "mark", sm_json_get(example, "mark"));
    add_span(table, "anaphor", sm_json_get(example, "anaphor"));
    const cJSON *answers = sm_json_get(example, "answers"), *item;
    const cJSON *lenient_answers = sm_json_get(example, "lenient_answers");
    if (cJSON_IsTrue(sm_json_get(example, "is_impossible")))
        add_field(table, "answer", "(none, rightly)");
    else if (!answers->child)
        add_field(table, "answer", "(outside the context)");
    cJSON_ArrayForEach (item, answers)
        add_span(table, "answer", item);
    cJSON_ArrayForEach (item, lenient_answers)
        add_span(table, "lenient", item);
    add_fields(table, sm_json_get(example, "attributes"));
    g_autofree char *context = highlight(example);
    add_field(table, "context", context);

    GString *out = g_string_new(NULL);
    sm_table_append(table, out);
    const cJSON *windows = sm_json_get(example, "windows");
    int ordinal = 0;
    cJSON_ArrayForEach (item, windows)
        append_window(out, item, ++ordinal);
    return g_string_free(out, FALSE);
}
