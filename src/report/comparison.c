#include "report/comparison.h"

#include "base/json_edit.h"

cJSON *sm_comparison_new_report(const char *title, const SmReportOptions *options) {
    cJSON *report = cJSON_CreateObject();
    cJSON_AddNumberToObject(report, "format_version", SM_REPORT_VERSION);
    cJSON_AddStringToObject(report, "title", title);
    cJSON *method = cJSON_AddObjectToObject(report, "method");
    cJSON_AddStringToObject(method, "unit", sm_unit_name(options->unit));
    cJSON_AddNumberToObject(method, "alpha", options->test.alpha);
    cJSON_AddNumberToObject(method, "resamples", (double)options->test.n_resamples);
    cJSON_AddNumberToObject(method, "seed", (double)options->test.seed);
    cJSON_AddNumberToObject(method, "family_size", 0);
    cJSON_AddArrayToObject(report, "sections");
    return report;
}

cJSON *sm_comparison_add_section(cJSON *report, const char *target, const char *split,
                                 const SmExam *exam) {
    cJSON *section = sm_json_append_object(sm_json_get(report, "sections"));
    cJSON_AddStringToObject(section, "target", target);
    cJSON_AddStringToObject(section, "kind", exam->kind->name);
    cJSON_AddStringToObject(section, "metric", exam->metric);
    cJSON_AddStringToObject(section, "split", split);
    cJSON_AddNumberToObject(section, "questions", exam->gold ? (double)exam->gold->n_items : 0);
    cJSON_AddNumberToObject(section, "documents",
                            exam->gold ? (double)sm_count_documents(exam->gold)
                                       : exam->articles->len);
    cJSON *shown = cJSON_AddArrayToObject(section, "shown_by");
    for (guint i = 0; i < exam->slicings->len; i++)
        cJSON_AddItemToArray(shown,
                             cJSON_CreateString(((SmSlicing *)exam->slicings->pdata[i])->name));
    cJSON_AddArrayToObject(section, "arms");
    cJSON_AddArrayToObject(section, "comparisons");
    cJSON_AddArrayToObject(section, "baseline_comparisons");
    return section;
}

static void add_interval(cJSON *json, const char *key, SmInterval interval) {
    cJSON *ends = cJSON_AddObjectToObject(json, key);
    cJSON_AddNumberToObject(ends, "low", interval.low);
    cJSON_AddNumberToObject(ends, "high", interval.high);
}

static void add_test(cJSON *json, SmSignificance test) {
    cJSON_AddNumberToObject(json, "difference", test.difference);
    add_interval(json, "interval", test.interval);
    cJSON_AddBoolToObject(json, "covers_seeds", test.covers_seeds);
    cJSON_AddNumberToObject(json, "standard_error", test.standard_error);
    cJSON_AddNumberToObject(json, "degrees_of_freedom", test.degrees);
    cJSON_AddNumberToObject(json, "p_student", test.p_student);
    add_interval(json, "percentile_interval", test.percentile_interval);
    cJSON_AddNumberToObject(json, "units", (double)test.n_units);
    cJSON_AddNumberToObject(json, "differing_units", (double)test.n_differing);
    cJSON_AddBoolToObject(json, "exact", test.is_exact);
    cJSON_AddNumberToObject(json, "p_randomisation", test.p_randomisation);
    cJSON_AddNumberToObject(json, "p", test.p);
}

void sm_comparison_add(cJSON *report, cJSON *section, SmSide system, SmSide reference,
                       const SmTestOptions *options) {
    cJSON *family_size = sm_json_get(sm_json_get(report, "method"), "family_size");
    cJSON_SetNumberHelper(family_size, family_size->valuedouble + 1);
    if (system.group->tallies->len == 0 || reference.group->tallies->len == 0)
        return;
    cJSON *json = sm_json_append_object(sm_json_get(section, "comparisons"));
    cJSON_AddNumberToObject(json, "arm", (double)system.index);
    cJSON_AddNumberToObject(json, "reference", (double)reference.index);
    add_test(json, sm_significance_test(reference.group->tallies, system.group->tallies, options));
}

void sm_comparison_add_against_rule(cJSON *section, SmSide system, const SmGroup *rule,
                                    const SmTestOptions *options) {
    if (system.group->tallies->len == 0)
        return;
    g_autoptr(GPtrArray) repeats = g_ptr_array_new(); /* a rule's runs would all be alike */
    while (repeats->len < system.group->tallies->len)
        g_ptr_array_add(repeats, rule->tallies->pdata[0]);
    cJSON *json = sm_json_append_object(sm_json_get(section, "baseline_comparisons"));
    cJSON_AddNumberToObject(json, "arm", (double)system.index);
    add_test(json, sm_significance_test(repeats, system.group->tallies, options));
}

static const char *outcome_of(const cJSON *comparison, bool passes) {
    bool is_gain = sm_json_get(comparison, "difference")->valuedouble > 0;
    if (!passes)
        return "not significant";
    if (!cJSON_IsTrue(sm_json_get(comparison, "covers_seeds")))
        return is_gain ? "gain, one seed" : "loss, one seed";
    return is_gain ? "gain" : "loss";
}

static void correct(cJSON *report, const char *family, size_t n_planned) {
    g_autoptr(GPtrArray) comparisons = g_ptr_array_new();
    cJSON *section, *comparison, *method = sm_json_get(report, "method");
    const cJSON *lists[] = {sm_json_get(report, "sections"), sm_json_get(report, "contrasts")};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        cJSON_ArrayForEach (section, lists[i])
            cJSON_ArrayForEach (comparison, sm_json_get(section, family))
                g_ptr_array_add(comparisons, comparison);
    g_autofree double *p_values = g_new(double, comparisons->len);
    for (guint i = 0; i < comparisons->len; i++)
        p_values[i] = sm_json_get(comparisons->pdata[i], "p")->valuedouble;
    sm_holm_correct(p_values, comparisons->len, MAX(n_planned, comparisons->len));
    for (guint i = 0; i < comparisons->len; i++) {
        comparison = comparisons->pdata[i];
        bool passes = p_values[i] <= sm_json_get(method, "alpha")->valuedouble;
        cJSON_AddNumberToObject(comparison, "p_holm", p_values[i]);
        cJSON_AddStringToObject(comparison, "outcome", outcome_of(comparison, passes));
    }
}

void sm_comparison_correct(cJSON *report) {
    const cJSON *family_size = sm_json_get(sm_json_get(report, "method"), "family_size");
    correct(report, "comparisons", (size_t)family_size->valuedouble);
    correct(report, "baseline_comparisons", 0);
}
