/* Whether joint training helped. A report is JSON, from which every other format is rendered;
 * docs/formats.md describes it. */
#pragma once
#include "base/escape.h"
#include "report/comparison.h"

/* From whichever runs of the sweep have finished. Writes nothing. */
cJSON *sm_report_sweep(const char *folder, const SmReportOptions *options, GError **error);

typedef struct {
    char *const *paths;
    size_t n;
} SmFiles;

/* A system's prediction files, one for each seed, against a reference's. `kind` may be NULL. */
cJSON *sm_report_files(const char *gold_path, const SmKind *kind, SmFiles system, SmFiles reference,
                       const SmReportOptions *options, GError **error);

/* The caller frees the text. */
char *sm_report_render(const cJSON *report, SmTableStyle style);

/* Writes report.json, report.md, report.csv and report.tex into a sweep's folder, and the
 * best configs of one that selects. */
bool sm_report_save(const cJSON *report, const char *folder, GError **error);

/* For the end of a sweep: makes the report with the default options, saves it and prints it. */
bool sm_report_conclude(const char *folder, GError **error);
