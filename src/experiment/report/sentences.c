/* What the numbers allow one to say. Every sentence opens with our own words, since a task's name
 * at the start of a line could be Markdown. */
#include "experiment/report/parts.h"

#include <math.h>

typedef struct {
    const char *role, *name;
} Method;

static const Method methods[] = {{"joint", "Joint training"}, {"staged", "Training in stages"}};

typedef struct {
    const cJSON *method, *section;
    GString *text;
} Writer;

static bool has_outcome(const cJSON *comparison, const char *outcome) {
    return g_str_has_prefix(sm_report_text(comparison, "outcome"), outcome);
}

static bool covers_seeds(const cJSON *comparison) {
    return cJSON_IsTrue(sm_json_get(comparison, "covers_seeds"));
}

static bool has_role(const cJSON *arm, const char *role) {
    return g_str_equal(sm_report_text(arm, "role"), role);
}

/* As in "1.20 above vpe alone (95% interval -0.30 to +2.70, corrected p = 0.210)". */
static void write_difference(const Writer *writer, const cJSON *comparison, const char *reference) {
    double difference = sm_report_number(comparison, "difference");
    const cJSON *interval = sm_json_get(comparison, "interval");
    if (difference == 0)
        g_string_append_printf(writer->text, "the same as %s (", reference);
    else
        g_string_append_printf(writer->text, "%.2f %s %s (", fabs(difference),
                               difference > 0 ? "above" : "below", reference);
    if (!isnan(sm_report_number(interval, "low")))
        g_string_append_printf(writer->text, "%g%% interval %+.2f to %+.2f, ",
                               100 * (1 - sm_report_number(writer->method, "alpha")),
                               sm_report_number(interval, "low"),
                               sm_report_number(interval, "high"));
    SmShownP p = sm_report_show_p(sm_report_number(comparison, "p_holm"));
    g_string_append_printf(writer->text, "%sp %s%s)",
                           sm_report_number(writer->method, "family_size") > 1 ? "corrected " : "",
                           *p.text == '<' ? "< " : "= ", p.text + (*p.text == '<'));
}

/* An arm's tests against the single-task arm and, if that is another, against its control. */
typedef struct {
    const cJSON *single, *control;
    bool lacks_control; /* it took more updates, and no run has matched them */
} Evidence;

static Evidence evidence_for(const cJSON *section, const cJSON *arm) {
    const cJSON *single = sm_report_find_arm(section, "single", false);
    const cJSON *control = sm_report_arm(section, arm, "control");
    Evidence evidence = {.single = sm_report_find_comparison(section, arm, single)};
    evidence.control = control == single ? NULL : sm_report_find_comparison(section, arm, control);
    evidence.lacks_control =
        !evidence.control && sm_report_number(arm, "updates") > sm_report_number(single, "updates");
    return evidence;
}

static bool is_gain(Evidence evidence) {
    return has_outcome(evidence.single, "gain") &&
           (!evidence.control || has_outcome(evidence.control, "gain"));
}

static bool is_replicated(Evidence evidence) {
    return covers_seeds(evidence.single) && (!evidence.control || covers_seeds(evidence.control));
}

static void write_finding(const Writer *writer, const Method *method, Evidence evidence) {
    const char *verb = "made no significant difference to", *reservation = "";
    bool is_loss = has_outcome(evidence.single, "loss");
    bool is_higher = has_outcome(evidence.single, "gain");
    bool has_helped = is_gain(evidence) && !evidence.lacks_control;
    if (is_loss && covers_seeds(evidence.single)) {
        verb = "hurt";
    } else if (has_outcome(evidence.control, "loss") && covers_seeds(evidence.control)) {
        verb = "did worse for";
        reservation = " than training alone for as many updates";
    } else if (has_helped && is_replicated(evidence)) {
        verb = "helped";
    } else if (is_loss || has_helped || (is_higher && !covers_seeds(evidence.single))) {
        verb = is_loss      ? "may have hurt"
               : has_helped ? "may have helped"
                            : "may have raised the score of";
        reservation = ", but one seed cannot show it";
    } else if (is_higher) {
        verb = "raised the score of";
        reservation = evidence.lacks_control
                          ? ", but it took more updates, and no control has matched them"
                          : ", but did not significantly beat training alone for as long";
    }
    g_autofree char *name = sm_report_section_name(writer->section);
    g_string_append_printf(writer->text, "%s %s %s%s. ", method->name, verb, name, reservation);
}

static void write_chosen(const Writer *writer, const Method *method, const cJSON *arm,
                         size_t n_scored) {
    const cJSON *section = writer->section;
    Evidence evidence = evidence_for(section, arm);
    write_finding(writer, method, evidence);
    g_string_append_printf(writer->text, "Trained as %s", sm_report_text(arm, "label"));
    if (n_scored > 1)
        g_string_append_printf(writer->text, " (the best of %zu on dev)", n_scored);
    g_string_append_printf(writer->text, ", its %s %s is ", sm_report_text(section, "split"),
                           sm_report_text(section, "metric"));
    write_difference(writer, evidence.single,
                     sm_report_text(sm_report_arm(section, evidence.single, "reference"), "label"));
    if (evidence.control) {
        g_string_append(writer->text, " and ");
        write_difference(writer, evidence.control, "the control with as many updates");
    }
    g_string_append(writer->text, ". ");
}

static void write_method(const Writer *writer, const Method *method) {
    const cJSON *section = writer->section, *arm;
    const cJSON *chosen = sm_report_find_arm(section, method->role, true);
    g_autofree char *name = sm_report_section_name(section);
    g_autoptr(GString) gains = g_string_new(NULL);
    size_t n_tested = 0;
    cJSON_ArrayForEach (arm, sm_json_get(section, "arms")) {
        Evidence evidence = evidence_for(section, arm);
        if (!has_role(arm, method->role) || !evidence.single)
            continue;
        n_tested++;
        if (arm != chosen && is_gain(evidence) && is_replicated(evidence) &&
            !evidence.lacks_control)
            g_string_append_printf(gains, "%s%s", gains->len ? "; " : "",
                                   sm_report_text(arm, "label"));
    }
    if (n_tested == 0)
        g_string_append_printf(writer->text, "%s cannot be judged for %s %s. ", method->name, name,
                               sm_report_find_arm(section, "single", false)
                                   ? "until more runs have finished"
                                   : "without a single-task arm");
    else if (chosen)
        write_chosen(writer, method, chosen, n_tested);
    else
        g_string_append_printf(writer->text,
                               "%s has no chosen combination for %s, which lacks a dev split apart "
                               "from the tested one. %s",
                               method->name, name,
                               gains->len ? "" : "None is shown to have helped. ");
    if (gains->len)
        g_string_append_printf(writer->text, "Not chosen, but significantly better: %s. ",
                               gains->str);
}

static bool is_provisional(const cJSON *section) {
    const cJSON *arm, *run;
    cJSON_ArrayForEach (arm, sm_json_get(section, "arms"))
        cJSON_ArrayForEach (run, sm_json_get(arm, "runs"))
            if (cJSON_IsFalse(sm_json_get(run, "finished")))
                return sm_json_get(section, "comparisons")->child != NULL;
    return false;
}

static void end_verdict(const Writer *writer) {
    cJSON_AddItemToArray(sm_json_get(writer->section, "verdicts"),
                         cJSON_CreateString(g_strchomp(writer->text->str)));
    g_string_truncate(writer->text, 0);
}

static void write_sweep_verdicts(const Writer *writer) {
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++)
        if (sm_report_find_arm(writer->section, methods[i].role, false)) {
            if (is_provisional(writer->section))
                g_string_append(writer->text, "Provisional, since runs are missing: ");
            write_method(writer, &methods[i]);
            end_verdict(writer);
        }
    if (!sm_json_get(writer->section, "verdicts")->child) {
        g_autofree char *name = sm_report_section_name(writer->section);
        g_string_append_printf(writer->text, "No arm trains %s with another task.", name);
        end_verdict(writer);
    }
}

static void write_files_verdict(const Writer *writer) {
    const cJSON *comparison = sm_json_get(writer->section, "comparisons")->child;
    g_string_append_printf(writer->text, "In %s, the system is ",
                           sm_report_text(writer->section, "metric"));
    write_difference(writer, comparison, "the reference");
    if (has_outcome(comparison, "not"))
        g_string_append(writer->text, ". The difference is not significant.");
    else if (covers_seeds(comparison))
        g_string_append(writer->text, ". The difference is significant.");
    else
        g_string_append(writer->text, ". The difference is significant for these very models; one "
                                      "seed cannot show that it would recur.");
    end_verdict(writer);
}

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
    double family_size = sm_report_number(method, "family_size");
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
        unit, unit, sm_report_number(method, "alpha"),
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
            if (sm_report_number(scores, "unanswered") > 0)
                add_note(report,
                         "For %s, %s lacks %.0f of its %s predictions, which count as wrong.", name,
                         sm_report_text(arm, "label"), sm_report_number(scores, "unanswered"),
                         scores->string);
}

static void add_section_notes(cJSON *report, const cJSON *section) {
    const cJSON *method = sm_json_get(report, "method");
    const cJSON *comparison = sm_json_get(section, "comparisons")->child;
    g_autofree char *name = sm_report_section_name(section);
    double n_units = sm_report_number(comparison, "units");
    double least_p =
        fmax(pow(2, 1 - n_units),
             n_units > SM_MAX_EXACT_UNITS ? 1 / (sm_report_number(method, "resamples") + 1) : 0);
    if (least_p * sm_report_number(method, "family_size") > sm_report_number(method, "alpha"))
        add_note(report,
                 "For %s, there are too few %ss for even the largest difference to be significant "
                 "by itself.",
                 name, n_units > SM_MAX_EXACT_UNITS ? "resample" : sm_report_text(method, "unit"));
    if (g_str_equal(sm_report_text(section, "split"), "dev"))
        add_note(report, "The tests of %s are on dev, since it has no test split.", name);
    add_gap_notes(report, section, name);
    if (shares_first_stage(section))
        add_note(
            report,
            "The seeds of %s share a first stage, so their spread leaves out that stage's luck.",
            name);
}

void sm_report_add_sentences(cJSON *report) {
    cJSON_AddArrayToObject(report, "notes");
    add_method_notes(report);
    cJSON *section;
    cJSON_ArrayForEach (section, sm_json_get(report, "sections")) {
        g_autoptr(GString) text = g_string_new(NULL);
        cJSON_AddArrayToObject(section, "verdicts");
        Writer writer = {sm_json_get(report, "method"), section, text};
        if (sm_report_find_arm(section, "system", false))
            write_files_verdict(&writer);
        else
            write_sweep_verdicts(&writer);
        add_section_notes(report, section);
    }
}
