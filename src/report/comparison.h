/* Tests of one group against another. docs/formats.md describes the JSON that they build. */
#pragma once
#include "report/group.h"

enum { SM_REPORT_VERSION = 1 };

/* A report without sections. */
cJSON *sm_comparison_new_report(const char *title, const SmReportOptions *options);

/* Adds a section, without arms or comparisons, whose tests are on the exam. */
cJSON *sm_comparison_add_section(cJSON *report, const char *target, const char *split,
                                 const SmExam *exam);

typedef struct {
    size_t index; /* among its section's arms */
    const SmGroup *group;
} SmSide;

/* Tests the system against the reference. If either has no runs yet, the test only counts towards
 * the family's size. */
void sm_comparison_add(cJSON *report, cJSON *section, SmSide system, SmSide reference,
                       const SmTestOptions *options);

/* Adds a test against the baseline, which has no seed, to the section's "baseline_comparisons". */
void sm_comparison_add_against_rule(cJSON *section, SmSide system, const SmGroup *rule,
                                    const SmTestOptions *options);

/* Corrects over all comparisons of the report, and gives each its outcome. Those against baselines
 * ask another question, and are a family of their own. */
void sm_comparison_correct(cJSON *report);
