#include "report/parts.h"

#include <math.h>

const char *sm_report_text(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(sm_json_get(object, key));
    return text ? text : "";
}

const cJSON *sm_report_arm(const cJSON *section, const cJSON *object, const char *key) {
    double index = sm_json_get_number(object, key);
    return isnan(index) ? NULL : cJSON_GetArrayItem(sm_json_get(section, "arms"), (int)index);
}

const cJSON *sm_report_find_arm(const cJSON *section, const char *role, bool chosen) {
    const cJSON *arm;
    cJSON_ArrayForEach (arm, sm_json_get(section, "arms"))
        if (g_str_equal(sm_report_text(arm, "role"), role) &&
            (!chosen || cJSON_IsTrue(sm_json_get(arm, "chosen"))))
            return arm;
    return NULL;
}

const cJSON *sm_report_find_comparison(const cJSON *section, const cJSON *arm,
                                       const cJSON *reference) {
    const cJSON *comparison;
    cJSON_ArrayForEach (comparison, sm_json_get(section, "comparisons"))
        if (sm_json_get_number(comparison, "arm") == sm_json_get_number(arm, "index") &&
            sm_json_get_number(comparison, "reference") == sm_json_get_number(reference, "index"))
            return comparison;
    return NULL;
}

double sm_report_score(const cJSON *section, const cJSON *arm, const char *split,
                       const char *statistic) {
    const cJSON *scores = sm_json_get(sm_json_get(arm, "scores"), split);
    return sm_json_get_number(sm_json_get(scores, statistic), sm_report_text(section, "metric"));
}

char *sm_report_section_name(const cJSON *section) {
    const char *target = sm_report_text(section, "target");
    const char *variant = sm_report_text(section, "variant");
    return *variant ? g_strdup_printf("%s (%s)", target, variant) : g_strdup(target);
}

SmShownP sm_report_show_p(double p) {
    SmShownP shown = {"<0.001"};
    if (isnan(p))
        *shown.text = '\0';
    else if (p >= 0.001)
        g_snprintf(shown.text, sizeof shown.text, "%.3f", p);
    return shown;
}

char *sm_report_published_score(const cJSON *figure) {
    const char *split = sm_report_text(figure, "split"), *metric = sm_report_text(figure, "metric");
    if (!sm_json_get(figure, "by"))
        return g_strdup_printf("%s %s", split, metric);
    return g_strdup_printf("%s %s, %s: %s", split, metric, sm_report_text(figure, "by"),
                           sm_report_text(figure, "slice"));
}
