/* Groups of prediction files, scored on one split and tested against each other. The JSON that
 * these functions build is described in docs/reports.md. */
#pragma once
#include "eval/slices.h"
#include "eval/statistics/significance.h"

enum { SM_REPORT_VERSION = 1 };

typedef struct {
    const char *metric; /* NULL for each kind's main one */
    SmUnit unit;
    SmTestOptions test;
    char **attributes;  /* to show scores by; ends with NULL, or is NULL */
    const char *labels; /* a file of labels to do the same with, or NULL */
} SmReportOptions;

#define SM_DEFAULT_REPORT_OPTIONS ((SmReportOptions){.test = SM_DEFAULT_TEST_OPTIONS})

/* A split's questions, and how answers to them are scored. */
typedef struct {
    char *path;
    SmGold *gold;
    GPtrArray *slicings; /* of SmSlicing; the caller adds them */
    const char *metric;
    SmUnit unit;
} SmExam;

/* A NULL kind takes the pairs' own. */
SmExam *sm_exam_load(const char *path, const SmKind *kind, const SmReportOptions *options,
                     GError **error);
void sm_exam_free(SmExam *exam);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmExam, sm_exam_free)

/* One system's runs on an exam, which it borrows. */
typedef struct {
    const SmExam *exam;
    GPtrArray *tallies;
    GPtrArray *reports;  /* of cJSON, as `score --json` prints them */
    size_t n_unanswered; /* over all runs */
} SmGroup;

SmGroup *sm_group_new(const SmExam *exam);
void sm_group_free(SmGroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmGroup, sm_group_free)

bool sm_group_add(SmGroup *group, const char *predictions_path, GError **error);

/* {"values": [each run's score], "unanswered": N, "mean": REPORT, "sd": REPORT}, or null without
 * runs. */
cJSON *sm_group_to_json(const SmGroup *group);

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

/* Corrects over all comparisons of the report, and gives each its outcome. */
void sm_comparison_correct(cJSON *report);

cJSON *sm_json_append_object(cJSON *array);
