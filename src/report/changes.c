#include "report/changes.h"

#include "report/parts.h"

#include <math.h>

static const char *const change_names[] = {"fixed", "broken"};

/* Means over different numbers of seeds can differ by rounding alone. */
static const double LEAST_CHANGE = 1e-9;

bool sm_changes_parse(const char *list, SmReportOptions *options, GError **error) {
    g_auto(GStrv) names = g_strsplit(*list ? list : ",", ",", 0);
    for (char **name = names; *name; name++) {
        const char *const *row = sm_table_find(change_names, g_strstrip(*name), "change", error);
        if (!row)
            return sm_fail_at(error, "--examples: ");
        *(row == change_names ? &options->lists_fixed : &options->lists_broken) = true;
    }
    return true;
}

typedef struct {
    size_t item;
    double before, after;
} Change;

static int compare_changes(const void *a, const void *b) {
    const Change *first = a, *second = b;
    double x = first->after - first->before, y = second->after - second->before;
    if ((x > 0) != (y > 0))
        return x > 0 ? -1 : 1;
    return (fabs(x) < fabs(y)) - (fabs(x) > fabs(y));
}

static double mean_score(const SmGroup *group, size_t item) {
    SmMetric metric = sm_exam_question_metric(group->exam);
    double sum = 0;
    for (guint r = 0; r < group->scores->len; r++)
        sum += ((const SmScores *)group->scores->pdata[r])->values[item][metric];
    return 100 * sum / group->scores->len;
}

static void add_side(cJSON *change, const char *key, const SmGroup *group, const char *id,
                     double score) {
    cJSON *json = cJSON_AddObjectToObject(change, key);
    cJSON_AddNumberToObject(json, "score", score);
    cJSON *answers = cJSON_AddArrayToObject(json, "answers");
    for (guint r = 0; r < group->predictions->len; r++) {
        const SmPrediction *prediction = sm_predictions_find(group->predictions->pdata[r], id);
        cJSON_AddItemToArray(answers, cJSON_CreateString(prediction ? prediction->answer : ""));
    }
}

static void add_change(cJSON *list, Change change, SmSide system, SmSide reference) {
    const SmItem *item = &system.group->exam->gold->items[change.item];
    cJSON *json = sm_json_append_object(list);
    cJSON_AddStringToObject(json, "change", change_names[change.after < change.before]);
    cJSON_AddNumberToObject(json, "arm", (double)system.index);
    cJSON_AddStringToObject(json, "id", item->question->id);
    cJSON_AddStringToObject(json, "document", item->article->title);
    cJSON_AddStringToObject(json, "question", item->question->text);
    cJSON_AddStringToObject(json, "gold", sm_item_first_answer(item));
    add_side(json, "before", reference.group, item->question->id, change.before);
    add_side(json, "after", system.group, item->question->id, change.after);
}

void sm_changes_add(cJSON *section, SmSide system, SmSide reference,
                    const SmReportOptions *options) {
    if (system.group->scores->len == 0 || reference.group->scores->len == 0)
        return;
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    for (size_t i = 0; i < system.group->exam->gold->n_items; i++) {
        Change change = {i, mean_score(reference.group, i), mean_score(system.group, i)};
        if ((options->lists_fixed && change.after > change.before + LEAST_CHANGE) ||
            (options->lists_broken && change.after < change.before - LEAST_CHANGE))
            g_array_append_val(changes, change);
    }
    g_array_sort(changes, compare_changes);
    cJSON *list = sm_json_get(section, "changes");
    list = list ? list : cJSON_AddArrayToObject(section, "changes");
    for (guint i = 0; i < changes->len; i++)
        add_change(list, g_array_index(changes, Change, i), system, reference);
}

/* The answer that most seeds gave; of several, the earliest. */
static const char *commonest_answer(const cJSON *side) {
    const cJSON *answers = sm_json_get(side, "answers"), *answer, *other;
    const char *best = "";
    int most = 0;
    cJSON_ArrayForEach (answer, answers) {
        int n = 0;
        cJSON_ArrayForEach (other, answers)
            n += g_str_equal(answer->valuestring, other->valuestring);
        best = n > most ? answer->valuestring : best;
        most = MAX(most, n);
    }
    return best;
}

static void add_row(SmTable *table, const cJSON *section, const cJSON *change) {
    static const char *const texts[] = {"id", "document", "question", "gold"};
    const cJSON *sides[] = {sm_json_get(change, "before"), sm_json_get(change, "after")};
    g_autofree char *name = sm_report_section_name(section);
    sm_table_labelled_row(table, name);
    sm_table_text(table, sm_report_text(sm_report_arm(section, change, "arm"), "label"));
    sm_table_text(table, sm_report_text(change, "change"));
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        sm_table_number(table, sm_json_get_number(sides[i], "score"), 1);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        sm_table_text(table, sm_report_text(change, texts[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        sm_table_text(table, commonest_answer(sides[i]));
}

char *sm_changes_render(const cJSON *report, SmTableStyle style, GError **error) {
    g_autoptr(SmTable) table =
        sm_table_with_header("target", "training", "change", "score_before", "score_after", "id",
                             "document", "question", "gold", "answer_before", "answer_after");
    bool has_compared = false;
    const cJSON *section, *change;
    cJSON_ArrayForEach (section, sm_json_get(report, "sections")) {
        has_compared |= sm_json_get(section, "changes") != NULL;
        cJSON_ArrayForEach (change, sm_json_get(section, "changes"))
            add_row(table, section, change);
    }
    if (has_compared)
        return sm_table_render(table, style);
    sm_bad_input(error, "--examples needs answers to questions from two arms: in a sweep, finished "
                        "runs of a target alone and with another task");
    return NULL;
}
