/* What the numbers allow one to say. Every sentence opens with our own words, since a task's name
 * at the start of a line could be Markdown. */
#include "report/parts.h"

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
    double difference = sm_json_get_number(comparison, "difference");
    const cJSON *interval = sm_json_get(comparison, "interval");
    if (difference == 0)
        g_string_append_printf(writer->text, "the same as %s (", reference);
    else
        g_string_append_printf(writer->text, "%.2f %s %s (", fabs(difference),
                               difference > 0 ? "above" : "below", reference);
    if (!isnan(sm_json_get_number(interval, "low")))
        g_string_append_printf(writer->text, "%g%% interval %+.2f to %+.2f, ",
                               100 * (1 - sm_json_get_number(writer->method, "alpha")),
                               sm_json_get_number(interval, "low"),
                               sm_json_get_number(interval, "high"));
    SmShownP p = sm_report_show_p(sm_json_get_number(comparison, "p_holm"));
    g_string_append_printf(writer->text, "%sp %s%s)",
                           sm_json_get_number(writer->method, "family_size") > 1 ? "corrected "
                                                                                 : "",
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
    evidence.lacks_control = !evidence.control && sm_json_get_number(arm, "updates") >
                                                      sm_json_get_number(single, "updates");
    return evidence;
}

static bool is_gain(Evidence evidence) {
    return has_outcome(evidence.single, "gain") &&
           (!evidence.control || has_outcome(evidence.control, "gain"));
}

static bool is_replicated_loss(const cJSON *comparison) {
    return has_outcome(comparison, "loss") && covers_seeds(comparison);
}

static bool is_replicated(Evidence evidence) {
    return covers_seeds(evidence.single) && (!evidence.control || covers_seeds(evidence.control));
}

static void write_finding(const Writer *writer, const Method *method, Evidence evidence) {
    const char *verb = "made no significant difference to", *reservation = "";
    bool is_loss = has_outcome(evidence.single, "loss");
    bool is_higher = has_outcome(evidence.single, "gain");
    bool has_helped = is_gain(evidence) && !evidence.lacks_control;
    if (is_replicated_loss(evidence.single)) {
        verb = "hurt";
    } else if (is_replicated_loss(evidence.control)) {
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

static void list_arm(GString *list, const cJSON *arm, const char *remark) {
    g_string_append_printf(list, "%s%s%s", list->len ? "; " : "", sm_report_text(arm, "label"),
                           remark);
}

static void write_method(const Writer *writer, const Method *method) {
    const cJSON *section = writer->section, *arm;
    const cJSON *chosen = sm_report_find_arm(section, method->role, true);
    g_autofree char *name = sm_report_section_name(section);
    g_autoptr(GString) gains = g_string_new(NULL);
    g_autoptr(GString) losses = g_string_new(NULL);
    size_t n_tested = 0;
    cJSON_ArrayForEach (arm, sm_json_get(section, "arms")) {
        Evidence evidence = evidence_for(section, arm);
        if (!has_role(arm, method->role) || !evidence.single)
            continue;
        n_tested++;
        if (arm == chosen)
            continue;
        if (is_gain(evidence) && is_replicated(evidence) && !evidence.lacks_control)
            list_arm(gains, arm, "");
        else if (is_replicated_loss(evidence.single))
            list_arm(losses, arm, "");
        else if (is_replicated_loss(evidence.control))
            list_arm(losses, arm, " (than its control)");
    }
    if (n_tested == 0)
        g_string_append_printf(writer->text, "%s cannot be judged for %s %s. ", method->name, name,
                               sm_report_find_arm(section, "single", false)
                                   ? "until more runs have finished"
                                   : "without a single-task arm");
    else if (chosen)
        write_chosen(writer, method, chosen, n_tested);
    else if (cJSON_IsTrue(sm_json_get(section, "withholds_test")))
        g_string_append_printf(writer->text, "%s is compared for %s on dev alone. ", method->name,
                               name);
    else
        g_string_append_printf(writer->text,
                               "%s has no chosen combination for %s, which lacks a dev split apart "
                               "from the tested one. %s",
                               method->name, name,
                               gains->len ? "" : "None is shown to have helped. ");
    if (gains->len)
        g_string_append_printf(writer->text, "Not chosen, but significantly better: %s. ",
                               gains->str);
    if (losses->len)
        g_string_append_printf(writer->text, "Not chosen, and significantly worse: %s. ",
                               losses->str);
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

void sm_report_add_verdicts(cJSON *report) {
    cJSON *section;
    cJSON_ArrayForEach (section, sm_json_get(report, "sections")) {
        g_autoptr(GString) text = g_string_new(NULL);
        cJSON_AddArrayToObject(section, "verdicts");
        Writer writer = {sm_json_get(report, "method"), section, text};
        if (sm_report_find_arm(section, "system", false))
            write_files_verdict(&writer);
        else
            write_sweep_verdicts(&writer);
    }
}
