#include "report/latex.h"
#include "report/parts.h"

#include <math.h>

enum { LINE_WIDTH = 100, MAX_WAITING_SHOWN = 12 };

static const char *const splits[] = {"dev", "test"};

typedef struct {
    GString *out;
    SmTableStyle style;
    const cJSON *report;
    SmFloats *floats;           /* NULL but in LaTeX */
    const char *name, *heading; /* of the part that is being written, for labels and captions */
} Page;

static void add_heading(const Page *page, int level, const char *text) {
    g_autofree char *shown = sm_escape(text, page->style);
    g_autofree char *rule =
        g_strnfill(MIN(sm_terminal_width(shown), LINE_WIDTH), level == 1 ? '=' : '-');
    if (page->style == SM_TABLE_MARKDOWN)
        g_string_append_printf(page->out, "%.*s %s\n\n", level, "##", shown);
    else if (page->style == SM_TABLE_LATEX)
        g_string_append_printf(page->out, "\\%ssection*{%s}\n\n", level == 1 ? "" : "sub", shown);
    else
        g_string_append_printf(page->out, "%s\n%s\n\n", shown, rule);
}

/* Only a terminal's lines are wrapped: in Markdown, a name that began a line could be markup. */
static void add_paragraph(const Page *page, const char *text) {
    g_autofree char *shown = sm_escape(text, page->style);
    g_auto(GStrv) words = g_strsplit(shown, " ", -1);
    size_t column = 0;
    for (char **word = words; *word; word++) {
        size_t width = sm_terminal_width(*word);
        bool wraps = page->style == SM_TABLE_TEXT && column + width > LINE_WIDTH;
        g_string_append_printf(page->out, "%s%s", word == words ? "" : wraps ? "\n" : " ", *word);
        column = (wraps ? 0 : column) + width + 1;
    }
    g_string_append(page->out, "\n\n");
}

static void add_paragraphs(const Page *page, const cJSON *texts) {
    const cJSON *text;
    cJSON_ArrayForEach (text, texts)
        add_paragraph(page, text->valuestring);
}

/* Floats leave their place, so in LaTeX the heading goes into their captions. */
static Page begin_part(const Page *page, const char *name, const char *heading) {
    if (!page->floats)
        add_heading(page, 2, heading);
    return (Page){page->out, page->style, page->report, page->floats, name, heading};
}

/* Only LaTeX shows the table's name, in its label, and the caption. */
static void add_table(const Page *page, const SmTable *table, const char *name,
                      const char *caption) {
    if (page->floats) {
        g_autofree char *full_name = g_strjoin(" ", page->name, name, NULL);
        g_autofree char *full_caption = g_strjoin(". ", page->heading, caption, NULL);
        sm_floats_add(page->floats, table, full_name, full_caption);
    } else {
        g_autofree char *text = sm_table_render(table, page->style);
        g_string_append_printf(page->out, "%s\n", text);
    }
}

static void add_score(SmTable *table, double mean, double deviation) {
    if (isnan(mean))
        sm_table_figures(table, "%s", "");
    else if (isnan(deviation))
        sm_table_number(table, mean, 2);
    else
        sm_table_figures(table, "%.2f ± %.2f", mean, deviation);
}

static void add_arm_score(SmTable *table, const cJSON *section, const cJSON *arm,
                          const char *split) {
    add_score(table, sm_report_score(section, arm, split, "mean"),
              sm_report_score(section, arm, split, "sd"));
}

static void add_p(SmTable *table, const cJSON *comparison, const char *key, bool in_brackets) {
    SmShownP p = sm_report_show_p(sm_json_get_number(comparison, key));
    sm_table_figures(table, in_brackets && *p.text ? "(%s)" : "%s", p.text);
}

static void add_summary_row(SmTable *table, const cJSON *section, const cJSON *chosen) {
    const char *split = sm_report_text(section, "split");
    g_autofree char *name = sm_report_section_name(section);
    g_autofree char *score = g_strjoin(" ", split, sm_report_text(section, "metric"), NULL);
    sm_table_labelled_row(table, name);
    sm_table_text(table, score);
    add_arm_score(table, section, sm_json_get(section, "baseline"), split);
    add_arm_score(table, section, sm_report_find_arm(section, "single", false), split);
    add_arm_score(table, section, sm_report_arm(section, chosen, "control"), split);
    add_arm_score(table, section, chosen, split);
    sm_table_text(table, sm_report_text(chosen, "label"));
}

static void add_summary(const Page *page) {
    g_autoptr(SmTable) table = sm_table_with_header("target", "score", "baseline", "alone",
                                                    "control", "combined", "which is");
    const cJSON *section, *sections = sm_json_get(page->report, "sections");
    cJSON_ArrayForEach (section, sections) {
        const cJSON *joint = sm_report_find_arm(section, "joint", true);
        const cJSON *staged = sm_report_find_arm(section, "staged", true);
        if (joint || !staged)
            add_summary_row(table, section, joint);
        if (staged)
            add_summary_row(table, section, staged);
    }
    add_table(page, table, "summary",
              "Each target alone, alone for as many updates (control), and in its best combination "
              "on dev: the mean ± the standard deviation over seeds.");
    cJSON_ArrayForEach (section, sections)
        add_paragraphs(page, sm_json_get(section, "verdicts"));
}

static bool is_sweep(const Page *page) {
    return sm_json_get(page->report, "missing") != NULL;
}

/* Two groups of files go by their roles, since paths make long names. */
static const char *short_name(const Page *page, const cJSON *arm) {
    return sm_report_text(arm, is_sweep(page) ? "label" : "role");
}

static bool has_split(const cJSON *section, const char *split) {
    return sm_json_get(sm_json_get(sm_json_get(section, "arms")->child, "scores"), split) != NULL;
}

static bool is_below_single(const cJSON *section, const cJSON *arm) {
    const cJSON *single = sm_report_find_arm(section, "single", false);
    for (size_t i = 0; i < G_N_ELEMENTS(splits); i++)
        if (sm_report_score(section, arm, splits[i], "mean") <
            sm_report_score(section, single, splits[i], "mean"))
            return true;
    return false;
}

static void add_arm_row(SmTable *table, const cJSON *section, const cJSON *arm) {
    double n_finished = sm_json_get_number(arm, "finished");
    int n_missing = 0;
    const cJSON *run;
    cJSON_ArrayForEach (run, sm_json_get(arm, "runs"))
        n_missing += cJSON_IsFalse(sm_json_get(run, "finished"));
    sm_table_labelled_row(table, sm_report_text(arm, "label"));
    if (isnan(n_finished)) {
        sm_table_text(table, "");
        sm_table_text(table, "");
    } else {
        sm_table_number(table, sm_json_get_number(arm, "updates"), 0);
        if (n_missing)
            sm_table_figures(table, "%.0f of %d", n_finished,
                             cJSON_GetArraySize(sm_json_get(arm, "runs")));
        else
            sm_table_number(table, n_finished, 0);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(splits); i++)
        if (has_split(section, splits[i]))
            add_arm_score(table, section, arm, splits[i]);
    bool is_marked = cJSON_IsTrue(sm_json_get(arm, "chosen")) && !is_below_single(section, arm);
    sm_table_text(table, is_marked ? "chosen" : "");
}

static void add_arms(const Page *page, const cJSON *section) {
    g_autoptr(SmTable) table = sm_table_with_header("training", "updates", "seeds");
    for (size_t i = 0; i < G_N_ELEMENTS(splits); i++)
        if (has_split(section, splits[i]))
            sm_table_text(table, splits[i]);
    const cJSON *arm = sm_json_get(section, "baseline");
    if (arm)
        add_arm_row(table, section, arm);
    cJSON_ArrayForEach (arm, sm_json_get(section, "arms"))
        add_arm_row(table, section, arm);
    add_table(page, table, "scores", "The mean ± the standard deviation over seeds.");
}

static void add_files(const Page *page, const cJSON *section) {
    g_autoptr(SmTable) table = sm_table_with_header("", "files", sm_report_text(section, "metric"));
    const cJSON *arm;
    cJSON_ArrayForEach (arm, sm_json_get(section, "arms")) {
        sm_table_labelled_row(table, sm_report_text(arm, "role"));
        sm_table_text(table, sm_report_text(arm, "label"));
        add_arm_score(table, section, arm, "test");
    }
    add_table(page, table, "scores", "The mean ± the standard deviation over files.");
}

static void add_comparisons(const Page *page, const cJSON *section, bool against_baseline) {
    const cJSON *method = sm_json_get(page->report, "method");
    const cJSON *comparison,
        *comparisons =
            sm_json_get(section, against_baseline ? "baseline_comparisons" : "comparisons");
    g_autofree char *interval_heading =
        g_strdup_printf("%g%% interval", 100 * (1 - sm_json_get_number(method, "alpha")));
    g_autoptr(SmTable) table =
        sm_table_with_header("", "against", "difference", interval_heading, "p models", "p seeds",
                             is_sweep(page) ? "p Holm" : "p", "outcome");
    cJSON_ArrayForEach (comparison, comparisons) {
        const cJSON *interval = sm_json_get(comparison, "interval");
        const char *role = sm_report_text(sm_report_arm(section, comparison, "reference"),
                                          sm_json_get(section, "against") ? "label" : "role");
        sm_table_labelled_row(table, short_name(page, sm_report_arm(section, comparison, "arm")));
        sm_table_text(table, against_baseline              ? "baseline"
                             : g_str_equal(role, "single") ? "alone"
                                                           : role);
        sm_table_figures(table, "%+.2f", sm_json_get_number(comparison, "difference"));
        if (isnan(sm_json_get_number(interval, "low")))
            sm_table_text(table, "");
        else
            sm_table_figures(table, "%+.2f to %+.2f", sm_json_get_number(interval, "low"),
                             sm_json_get_number(interval, "high"));
        add_p(table, comparison, "p_randomisation", false);
        add_p(table, comparison, "p_student",
              cJSON_IsFalse(sm_json_get(comparison, "covers_seeds")));
        add_p(table, comparison, "p_holm", false);
        sm_table_text(table, sm_report_text(comparison, "outcome"));
    }
    if (comparisons->child && against_baseline)
        add_table(page, table, "baseline tests",
                  "The target alone and the chosen combinations against the trivial baseline. "
                  "These tests are corrected apart from those between arms.");
    else if (comparisons->child)
        add_table(page, table, "tests",
                  "Differences and their two-sided tests: \"p models\" by paired randomisation, "
                  "and \"p seeds\" by a t-test that also covers the seeds, unless it is in "
                  "brackets. The last p decides the outcome; the interval is not corrected.");
}

static const cJSON *slices_of(const cJSON *section, const cJSON *arm, const char *name) {
    const cJSON *scores = sm_json_get(sm_json_get(arm, "scores"), sm_report_text(section, "split"));
    return sm_json_get(sm_json_get(sm_json_get(scores, "mean"), "by"), name);
}

/* A column for each arm but the combinations that were not chosen. */
static void add_slices(const Page *page, const cJSON *section, const char *name) {
    g_autoptr(SmTable) table = sm_table_with_header(name, "questions");
    g_autoptr(GPtrArray) cursors = g_ptr_array_new();
    const cJSON *arm;
    cJSON_ArrayForEach (arm, sm_json_get(section, "arms")) {
        const cJSON *slices = slices_of(section, arm, name);
        if (slices && (cJSON_IsTrue(sm_json_get(arm, "chosen")) ||
                       cJSON_GetArraySize(sm_json_get(arm, "auxiliary")) == 0)) {
            sm_table_text(table, short_name(page, arm));
            g_ptr_array_add(cursors, slices->child);
        }
    }
    if (cursors->len == 0)
        return;
    for (const cJSON *first; (first = cursors->pdata[0]);) {
        sm_table_labelled_row(table, first->string);
        sm_table_number(table, sm_json_get_number(first, "questions"), 0);
        for (guint i = 0; i < cursors->len; i++) {
            const cJSON *slice = cursors->pdata[i];
            add_score(table, sm_json_get_number(slice, sm_report_text(section, "metric")), NAN);
            cursors->pdata[i] = slice->next;
        }
    }
    g_autofree char *by = g_strconcat("by ", name, NULL);
    g_autofree char *caption = g_strconcat("Mean scores ", by, ".", NULL);
    add_table(page, table, by, caption);
}

static void add_published(const Page *page, const cJSON *section) {
    g_autoptr(SmTable) table = sm_table_with_header("", "score", "ours", "published", "source");
    const cJSON *figure;
    cJSON_ArrayForEach (figure, sm_json_get(section, "published")) {
        g_autofree char *score = sm_report_published_score(figure);
        sm_table_labelled_row(table, sm_report_text(figure, "label"));
        sm_table_text(table, score);
        add_score(table, sm_json_get_number(figure, "ours"), NAN);
        add_score(table, sm_json_get_number(figure, "value"), NAN);
        sm_table_text(table, sm_report_text(figure, "source"));
    }
    if (cJSON_GetArraySize(sm_json_get(section, "published")) > 0)
        add_table(page, table, "published", "Our scores beside published ones.");
}

static void add_section(const Page *whole, const cJSON *section) {
    g_autofree char *name = sm_report_section_name(section);
    double n_documents = sm_json_get_number(section, "documents");
    double n_questions = sm_json_get_number(section, "questions");
    g_autofree char *split =
        is_sweep(whole) ? g_strconcat(sm_report_text(section, "split"), " ", NULL) : g_strdup("");
    g_autofree char *size = n_questions > 0 ? g_strdup_printf("%.0f %squestions in %.0f ",
                                                              n_questions, split, n_documents)
                                            : g_strdup_printf("%.0f %s", n_documents, split);
    g_autofree char *heading =
        g_strdup_printf("%s: %s on %sdocument%s", name, sm_report_text(section, "metric"), size,
                        n_documents == 1 ? "" : "s");
    const Page part = begin_part(whole, name, heading), *page = &part;
    (is_sweep(page) ? add_arms : add_files)(page, section);
    add_comparisons(page, section, false);
    add_comparisons(page, section, true);
    const cJSON *attribute;
    cJSON_ArrayForEach (attribute, sm_json_get(section, "shown_by"))
        add_slices(page, section, attribute->valuestring);
    add_published(page, section);
    if (!is_sweep(page))
        add_paragraphs(page, sm_json_get(section, "verdicts"));
}

static void add_contrast(const Page *page, const cJSON *section) {
    g_autofree char *heading = g_strdup_printf(
        "%s: %s %s against %s", sm_report_text(section, "target"), sm_report_text(section, "split"),
        sm_report_text(section, "metric"), sm_report_text(section, "against"));
    g_autofree char *name = g_strjoin(" against ", sm_report_text(section, "target"),
                                      sm_report_text(section, "against"), NULL);
    Page part = begin_part(page, name, heading);
    add_arms(&part, section);
    add_comparisons(&part, section, false);
}

static void add_ranking(const Page *page, const cJSON *ranking) {
    g_autofree char *name = sm_report_section_name(ranking);
    g_autofree char *heading =
        g_strdup_printf("%s: ranked by dev %s", name, sm_report_text(ranking, "metric"));
    g_autoptr(SmTable) table = sm_table_with_header("rank", "variant", "training", "dev");
    const cJSON *candidate;
    int rank = 0;
    cJSON_ArrayForEach (candidate, sm_json_get(ranking, "candidates")) {
        sm_table_row(table);
        sm_table_number(table, ++rank, 0);
        sm_table_text(table, sm_report_text(candidate, "variant"));
        sm_table_text(table, sm_report_text(candidate, "label"));
        add_score(table, sm_json_get_number(candidate, "mean"),
                  sm_json_get_number(candidate, "sd"));
    }
    g_autofree char *outcome = cJSON_IsObject(sm_json_get(ranking, "config"))
                                   ? g_strconcat("The first is saved with the report, as ",
                                                 sm_report_text(ranking, "file"), ".", NULL)
                                   : g_strdup("Nothing is chosen until all these have finished.");
    Page part = begin_part(page, name, heading);
    add_table(&part, table, "ranking", outcome);
    if (!page->floats)
        add_paragraph(page, outcome);
}

static void add_missing(const Page *page, const cJSON *missing) {
    g_autoptr(SmTable) table = sm_table_with_header("run", "state");
    int n_waiting = 0;
    const cJSON *run;
    cJSON_ArrayForEach (run, missing) {
        const char *state = sm_report_text(run, "state");
        if (g_str_equal(state, "waiting") && ++n_waiting > MAX_WAITING_SHOWN)
            continue;
        sm_table_labelled_row(table, sm_report_text(run, "folder"));
        sm_table_text(table, state);
    }
    if (n_waiting > MAX_WAITING_SHOWN) {
        g_autofree char *rest = g_strdup_printf("and %d more", n_waiting - MAX_WAITING_SHOWN);
        sm_table_labelled_row(table, rest);
        sm_table_text(table, "waiting");
    }
    Page part = begin_part(page, "", "Missing runs");
    add_table(&part, table, "missing", "The other tables leave them out.");
}

char *sm_report_render(const cJSON *report, SmTableStyle style) {
    if (style == SM_TABLE_CSV)
        return sm_report_render_csv(report);
    GString *out = g_string_new(NULL);
    g_autoptr(SmFloats) floats =
        style == SM_TABLE_LATEX ? sm_floats_new(out, sm_report_text(report, "title")) : NULL;
    Page page = {out, style, report, floats, .name = "", .heading = "Summary"};
    const cJSON *item, *missing = sm_json_get(report, "missing");
    int n_missing = cJSON_GetArraySize(missing);
    if (*sm_report_text(report, "title"))
        add_heading(&page, 1, sm_report_text(report, "title"));
    if (n_missing > 0) {
        g_autofree char *warning =
            g_strdup_printf("The sweep is unfinished: it lacks %d of its %.0f runs.", n_missing,
                            sm_json_get_number(report, "planned_runs"));
        add_paragraph(&page, warning);
    }
    if (is_sweep(&page))
        add_summary(&page);
    cJSON_ArrayForEach (item, sm_json_get(report, "rankings"))
        add_ranking(&page, item);
    cJSON_ArrayForEach (item, sm_json_get(report, "contrasts"))
        add_contrast(&page, item);
    cJSON_ArrayForEach (item, sm_json_get(report, "sections"))
        add_section(&page, item);
    if (n_missing > 0)
        add_missing(&page, missing);
    add_heading(&page, 2, "Notes");
    add_paragraphs(&page, sm_json_get(report, "notes"));
    return g_string_free(g_string_truncate(page.out, page.out->len - 1), FALSE);
}
