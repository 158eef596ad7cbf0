/* One table: a row for each comparison, for each arm that has none, and for each published figure.
 */
#include "report/parts.h"

#include <math.h>

static void add_number(SmTable *table, double number) {
    if (isnan(number))
        sm_table_text(table, "");
    else
        sm_table_figures(table, "%.10g", number);
}

static void begin_row(SmTable *table, const cJSON *section, const char *label, const char *role,
                      const char *score) {
    const char *const texts[] = {sm_report_text(section, "target"),
                                 sm_report_text(section, "variant"), label, role, score};
    sm_table_row(table);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        sm_table_text(table, texts[i]);
}

static void add_row(SmTable *table, const cJSON *section, const cJSON *arm,
                    const cJSON *comparison) {
    begin_row(table, section, sm_report_text(arm, "label"), sm_report_text(arm, "role"),
              sm_report_text(section, "metric"));
    for (int i = 0; i < 3; i++) /* a published figure's columns */
        sm_table_text(table, "");
    add_number(table, cJSON_IsTrue(sm_json_get(arm, "chosen")));
    add_number(table, sm_json_get_number(arm, "updates"));
    add_number(table, sm_json_get_number(arm, "finished"));
    add_number(table, sm_json_get(arm, "runs")
                          ? (double)cJSON_GetArraySize(sm_json_get(arm, "runs"))
                          : NAN);
    add_number(table, sm_report_score(section, arm, "dev", "mean"));
    add_number(table, sm_report_score(section, arm, "dev", "sd"));
    add_number(table, sm_report_score(section, arm, "test", "mean"));
    add_number(table, sm_report_score(section, arm, "test", "sd"));
    sm_table_text(table, sm_report_text(sm_report_arm(section, comparison, "reference"), "label"));
    add_number(table, sm_json_get_number(comparison, "difference"));
    add_number(table, sm_json_get_number(sm_json_get(comparison, "interval"), "low"));
    add_number(table, sm_json_get_number(sm_json_get(comparison, "interval"), "high"));
    add_number(table, sm_json_get_number(comparison, "p_randomisation"));
    add_number(table, sm_json_get_number(comparison, "p_student"));
    add_number(table, sm_json_get_number(comparison, "p_holm"));
    sm_table_text(table, sm_report_text(comparison, "outcome"));
}

static void add_arm(SmTable *table, const cJSON *section, const cJSON *arm) {
    bool is_compared = false;
    const cJSON *comparison;
    cJSON_ArrayForEach (comparison, sm_json_get(section, "comparisons"))
        if (sm_json_get_number(comparison, "arm") == sm_json_get_number(arm, "index")) {
            add_row(table, section, arm, comparison);
            is_compared = true;
        }
    if (!is_compared)
        add_row(table, section, arm, NULL);
}

char *sm_report_render_csv(const cJSON *report) {
    g_autoptr(SmTable) table =
        sm_table_with_header("target", "variant", "training", "role", "metric", "ours", "published",
                             "source", "chosen", "updates", "seeds", "planned_seeds", "dev_mean",
                             "dev_sd", "test_mean", "test_sd", "against", "difference", "low",
                             "high", "p_randomisation", "p_student", "p_holm", "outcome");
    const cJSON *section, *item;
    cJSON_ArrayForEach (section, sm_json_get(report, "sections")) {
        if ((item = sm_json_get(section, "baseline")))
            add_arm(table, section, item);
        cJSON_ArrayForEach (item, sm_json_get(section, "arms"))
            add_arm(table, section, item);
        cJSON_ArrayForEach (item, sm_json_get(section, "published")) {
            g_autofree char *score = sm_report_published_score(item);
            begin_row(table, section, sm_report_text(item, "label"), "published", score);
            add_number(table, sm_json_get_number(item, "ours"));
            add_number(table, sm_json_get_number(item, "value"));
            sm_table_text(table, sm_report_text(item, "source"));
        }
    }
    cJSON_ArrayForEach (section, sm_json_get(report, "contrasts"))
        cJSON_ArrayForEach (item, sm_json_get(section, "comparisons"))
            add_row(table, section, sm_report_arm(section, item, "arm"), item);
    return sm_table_render(table, SM_TABLE_CSV);
}
