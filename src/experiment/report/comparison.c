#include "experiment/report/comparison.h"

#include <math.h>

cJSON *sm_json_append_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

SmExam *sm_exam_load(const char *path, const SmKind *kind, const SmReportOptions *options,
                     GError **error) {
    SmGold *gold = sm_gold_load(path, kind, error);
    if (!gold)
        return NULL;
    SmExam *exam = g_new(SmExam, 1);
    *exam = (SmExam){g_strdup(path), gold, sm_slicings_new(),
                     options->metric ? options->metric : gold->kind->main_metric, options->unit};
    return exam;
}

void sm_exam_free(SmExam *exam) {
    if (!exam)
        return;
    g_ptr_array_unref(exam->slicings);
    sm_gold_free(exam->gold);
    g_free(exam->path);
    g_free(exam);
}

SmGroup *sm_group_new(const SmExam *exam) {
    SmGroup *group = g_new(SmGroup, 1);
    *group = (SmGroup){exam, sm_tallies_new(),
                       g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete), 0};
    return group;
}

void sm_group_free(SmGroup *group) {
    if (!group)
        return;
    g_ptr_array_unref(group->tallies);
    g_ptr_array_unref(group->reports);
    g_free(group);
}

bool sm_group_add(SmGroup *group, const char *predictions_path, GError **error) {
    const SmExam *exam = group->exam;
    g_autoptr(SmScores) scores = sm_scores_load(exam->gold, exam->path, predictions_path, error);
    if (!scores)
        return false;
    if (scores->n_missing && sm_scores_omit_missing(exam->gold))
        return sm_bad_input(error,
                            "%s: %zu of %zu questions have no prediction. SQuAD 2.0 leaves those "
                            "out, but systems must be compared on the same questions",
                            predictions_path, scores->n_missing, exam->gold->n_items);
    SmTally *tally = sm_tally_new(scores, exam->metric, exam->unit, error);
    if (!tally)
        return sm_fail_at(error, "%s: ", predictions_path);
    sm_scores_warn_of_gaps(scores, predictions_path);
    group->n_unanswered += scores->n_missing;
    cJSON *report = cJSON_CreateObject();
    sm_scores_report(scores, NULL, report);
    cJSON_AddItemToObject(report, "by", sm_slicings_report(exam->slicings, scores));
    g_ptr_array_add(group->tallies, tally);
    g_ptr_array_add(group->reports, report);
    return true;
}

/* Adds the mean and the deviation of each number that all n objects have. Their members come in
 * one order, so a search is needed only where a run lacks a metric. */
static void summarise(const cJSON *const *objects, size_t n, cJSON *means, cJSON *deviations) {
    g_autofree const cJSON **members = g_new0(const cJSON *, n);
    const cJSON *first;
    cJSON_ArrayForEach (first, objects[0]) {
        SmMoments moments = {0};
        for (size_t r = 0; r < n; r++) {
            const cJSON *next = members[r] ? members[r]->next : NULL;
            bool is_next = next && g_str_equal(next->string, first->string);
            members[r] = is_next ? next : sm_json_get(objects[r], first->string);
            sm_moments_add(&moments, cJSON_GetNumberValue(members[r]));
        }
        if (cJSON_IsObject(first)) {
            summarise(members, n, cJSON_AddObjectToObject(means, first->string),
                      cJSON_AddObjectToObject(deviations, first->string));
        } else if (!isnan(moments.mean)) {
            cJSON_AddNumberToObject(means, first->string, moments.mean);
            cJSON_AddNumberToObject(deviations, first->string, sqrt(sm_moments_variance(&moments)));
        }
    }
}

cJSON *sm_group_to_json(const SmGroup *group) {
    if (group->reports->len == 0)
        return cJSON_CreateNull();
    cJSON *json = cJSON_CreateObject(), *values = cJSON_AddArrayToObject(json, "values");
    for (guint r = 0; r < group->reports->len; r++)
        cJSON_AddItemToArray(values, cJSON_CreateNumber(cJSON_GetNumberValue(sm_json_get(
                                         group->reports->pdata[r], group->exam->metric))));
    cJSON_AddNumberToObject(json, "unanswered", (double)group->n_unanswered);
    cJSON *means = cJSON_AddObjectToObject(json, "mean");
    summarise((const cJSON *const *)group->reports->pdata, group->reports->len, means,
              cJSON_AddObjectToObject(json, "sd"));
    return json;
}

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
    cJSON_AddStringToObject(section, "kind", exam->gold->kind->name);
    cJSON_AddStringToObject(section, "metric", exam->metric);
    cJSON_AddStringToObject(section, "split", split);
    cJSON_AddNumberToObject(section, "questions", (double)exam->gold->n_items);
    cJSON_AddNumberToObject(section, "documents", (double)sm_count_documents(exam->gold));
    cJSON *shown = cJSON_AddArrayToObject(section, "shown_by");
    for (guint i = 0; i < exam->slicings->len; i++)
        cJSON_AddItemToArray(shown,
                             cJSON_CreateString(((SmSlicing *)exam->slicings->pdata[i])->name));
    cJSON_AddArrayToObject(section, "arms");
    cJSON_AddArrayToObject(section, "comparisons");
    return section;
}

static void add_interval(cJSON *json, const char *key, SmInterval interval) {
    cJSON *ends = cJSON_AddObjectToObject(json, key);
    cJSON_AddNumberToObject(ends, "low", interval.low);
    cJSON_AddNumberToObject(ends, "high", interval.high);
}

void sm_comparison_add(cJSON *report, cJSON *section, SmSide system, SmSide reference,
                       const SmTestOptions *options) {
    cJSON *family_size = sm_json_get(sm_json_get(report, "method"), "family_size");
    cJSON_SetNumberHelper(family_size, family_size->valuedouble + 1);
    if (system.group->tallies->len == 0 || reference.group->tallies->len == 0)
        return;
    SmSignificance test =
        sm_significance_test(reference.group->tallies, system.group->tallies, options);
    cJSON *json = sm_json_append_object(sm_json_get(section, "comparisons"));
    cJSON_AddNumberToObject(json, "arm", (double)system.index);
    cJSON_AddNumberToObject(json, "reference", (double)reference.index);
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

static const char *outcome_of(const cJSON *comparison, bool passes) {
    bool is_gain = sm_json_get(comparison, "difference")->valuedouble > 0;
    if (!passes)
        return "not significant";
    if (!cJSON_IsTrue(sm_json_get(comparison, "covers_seeds")))
        return is_gain ? "gain, one seed" : "loss, one seed";
    return is_gain ? "gain" : "loss";
}

void sm_comparison_correct(cJSON *report) {
    g_autoptr(GPtrArray) comparisons = g_ptr_array_new();
    cJSON *section, *comparison, *method = sm_json_get(report, "method");
    cJSON_ArrayForEach (section, sm_json_get(report, "sections"))
        cJSON_ArrayForEach (comparison, sm_json_get(section, "comparisons"))
            g_ptr_array_add(comparisons, comparison);
    g_autofree double *p_values = g_new(double, comparisons->len);
    for (guint i = 0; i < comparisons->len; i++)
        p_values[i] = sm_json_get(comparisons->pdata[i], "p")->valuedouble;
    sm_holm_correct(p_values, comparisons->len,
                    (size_t)sm_json_get(method, "family_size")->valuedouble);
    for (guint i = 0; i < comparisons->len; i++) {
        comparison = comparisons->pdata[i];
        bool passes = p_values[i] <= sm_json_get(method, "alpha")->valuedouble;
        cJSON_AddNumberToObject(comparison, "p_holm", p_values[i]);
        cJSON_AddStringToObject(comparison, "outcome", outcome_of(comparison, passes));
    }
}
