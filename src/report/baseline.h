/* The trivial baseline in a section of a sweep's report. */
#pragma once
#include "report/group.h"
#include "report/sweep_files/manifest.h"

/* Adds its scores on the exams, which may be NULL. *on_tested is the caller's to free, and stays
 * NULL if the tested split has no baseline. */
bool sm_report_add_baseline(cJSON *section, const SmManifest *manifest, const SmSweepTarget *target,
                            SmExam *const exams[SM_N_SPLITS], SmSplit tested, SmGroup **on_tested,
                            GError **error);
