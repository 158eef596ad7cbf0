/* What a reader must know to weigh a report's numbers. */
#include "report/parts.h"

#include <math.h>

static void add_note(cJSON *report, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void add_note(cJSON *report, const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *note = g_strdup_vprintf(format, args);
    va_end(args);
    cJSON_AddItemToArray(sm_json_get(report, "notes"), cJSON_CreateString(note));
}

static void add_method_notes(cJSON *report) {
    const cJSON *method = sm_json_get(report, "method");
    const char *unit = sm_report_text(method, "unit");
    double family_size = sm_json_get_number(method, "family_size");
    add_note(report, "Scores are percentages: the mean ± the standard deviation over seeds.");
    if (family_size == 0)
        return;
    add_note(
        report,
        "The tests are two-sided. \"p models\" is paired approximate randomisation over %ss: "
        "it asks whether these trained models would differ on other %ss. The interval and "
        "\"p seeds\" also allow for training again with other seeds; brackets mean that a side has "
        "only one, whose luck they leave out. A difference is significant if the larger p is at "
        "most %g%s.",
        unit, unit, sm_json_get_number(method, "alpha"),
        family_size > 1 ? " after Holm's correction" : "");
    if (family_size > 1)
        add_note(report,
                 "The correction is over all %.0f comparisons that the sweep plans, for all its "
                 "targets. Intervals are not corrected.",
                 family_size);
}

static bool shares_first_stage(const cJSON *section) {
    const cJSON *arm;
    cJSON_ArrayForEach (arm, sm_json_get(section, "arms")) {
        const cJSON *run = sm_json_get(arm, "runs")->child;
        const char *first_stage = sm_report_text(run, "after");
        if (*first_stage && g_str_equal(first_stage, sm_report_text(run->next, "after")))
            return true;
    }
    return false;
}

/* The warnings about single files are no part of a saved report. */
static void add_gap_notes(cJSON *report, const cJSON *section, const char *name) {
    const cJSON *arm, *scores;
    cJSON_ArrayForEach (arm, sm_json_get(section, "arms"))
        cJSON_ArrayForEach (scores, sm_json_get(arm, "scores"))
            if (sm_json_get_number(scores, "unanswered") > 0)
                add_note(report,
                         "For %s, %s lacks %.0f of its %s predictions, which count as wrong.", name,
                         sm_report_text(arm, "label"), sm_json_get_number(scores, "unanswered"),
                         scores->string);
}

static bool withholds_test(const cJSON *section) {
    return cJSON_IsTrue(sm_json_get(section, "withholds_test"));
}

static void add_section_notes(cJSON *report, const cJSON *section) {
    const cJSON *method = sm_json_get(report, "method");
    const cJSON *comparison = sm_json_get(section, "comparisons")->child;
    g_autofree char *name = sm_report_section_name(section);
    double n_units = sm_json_get_number(comparison, "units");
    double least_p =
        fmax(pow(2, 1 - n_units),
             n_units > SM_MAX_EXACT_UNITS ? 1 / (sm_json_get_number(method, "resamples") + 1) : 0);
    if (least_p * sm_json_get_number(method, "family_size") > sm_json_get_number(method, "alpha"))
        add_note(report,
                 "For %s, there are too few %ss for even the largest difference to be significant "
                 "by itself.",
                 name, n_units > SM_MAX_EXACT_UNITS ? "resample" : sm_report_text(method, "unit"));
    if (g_str_equal(sm_report_text(section, "split"), "dev") && !withholds_test(section))
        add_note(report, "The tests of %s are on dev, since it has no test split.", name);
    add_gap_notes(report, section, name);
    if (shares_first_stage(section))
        add_note(
            report,
            "The seeds of %s share a first stage, so their spread leaves out that stage's luck.",
            name);
}

void sm_report_add_notes(cJSON *report) {
    cJSON_AddArrayToObject(report, "notes");
    add_method_notes(report);
    if (sm_json_get_number(report, "folds") > 1)
        add_note(report,
                 "Each score pools %.0f folds. Every question is in one fold's dev set and in "
                 "another's test set, so a choice made on dev would flatter the test score.",
                 sm_json_get_number(report, "folds"));
    bool withholds = false;
    const cJSON *section;
    cJSON_ArrayForEach (section, sm_json_get(report, "sections")) {
        add_section_notes(report, section);
        withholds |= withholds_test(section);
    }
    if (withholds)
        add_note(report, "This sweep is about settings, so it shows only dev. Once they are "
                         "chosen, spanmix report --test shows the test scores.");
}
