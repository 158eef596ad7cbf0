/* What the files that build and render a report share. */
#pragma once
#include "base/json_edit.h"
#include "base/table.h"
#include "report/report.h"

/* Reading a report. An absent member is "", NAN or NULL. */
const char *sm_report_text(const cJSON *object, const char *key);

/* The arm whose index is `object`'s member `key`. */
const cJSON *sm_report_arm(const cJSON *section, const cJSON *object, const char *key);

/* The first arm with the role. With `chosen`, only the one that dev chose. */
const cJSON *sm_report_find_arm(const cJSON *section, const char *role, bool chosen);

const cJSON *sm_report_find_comparison(const cJSON *section, const cJSON *arm,
                                       const cJSON *reference);

/* An arm's or a baseline's "mean" or "sd" of the section's metric. */
double sm_report_score(const cJSON *section, const cJSON *arm, const char *split,
                       const char *statistic);

/* The target, with its variant in brackets. The caller frees it. */
char *sm_report_section_name(const cJSON *section);

/* What a published figure measures, such as "test f1". The caller frees it. */
char *sm_report_published_score(const cJSON *figure);

/* "0.031" or "<0.001". */
typedef struct {
    char text[16];
} SmShownP;
SmShownP sm_report_show_p(double p);

/* Each section's "verdicts", and the report's "notes". Both need the corrected p-values. */
void sm_report_add_verdicts(cJSON *report);
void sm_report_add_notes(cJSON *report);

/* Adds a sample of the questions, with the gold spans and those of two prediction files. */
bool sm_report_add_examples(cJSON *examples, const SmExam *exam, const char *reference_path,
                            const char *system_path, GError **error);

char *sm_report_render_csv(const cJSON *report);
