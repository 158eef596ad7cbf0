/* Groups of questions to score apart: by an attribute of the pairs, or by a user's labels. */
#pragma once
#include "eval/scores.h"

typedef struct {
    char *value;
    GArray *items; /* of size_t, ascending */
} SmQuestionSlice;

typedef struct {
    char *name;
    /* Of SmQuestionSlice: numbers in their order, then the largest first. Questions without a value
     * are in the slice "(none)". */
    GPtrArray *slices;
} SmSlicing;

/* An empty array of SmSlicing that frees them. */
GPtrArray *sm_slicings_new(void);

/* In all that follow, a `gold` of NULL stands for documents, which have no slices. */

/* Fails, listing the attributes that there are, if no question has this one. Every question has
 * "title", its article's. */
bool sm_slicings_add_attribute(GPtrArray *slicings, const SmGold *gold, const char *name,
                               GError **error);

/* Adds one for each column of labels in the file (labels.h). Warns of unknown ids. */
bool sm_slicings_add_labels(GPtrArray *slicings, const SmGold *gold, const char *path,
                            GError **error);

/* Both, as --by and --labels ask. `attributes` ends with NULL; it and the path may be NULL. */
bool sm_slicings_add_all(GPtrArray *slicings, const SmGold *gold, const char *gold_path,
                         char **attributes, const char *labels_path, GError **error);

/* {name: {value: {"questions": count, metric: percentage}}}. */
cJSON *sm_slicings_report(const GPtrArray *slicings, const SmScores *scores);
