/* Scores a model's layers against a corpus's. docs/tasks.md defines the metrics. */
#pragma once
#include "eval/coref/clusters.h"

/* The metrics that count labels. */
typedef enum {
    SM_MENTION_F1,
    SM_BRIDGING_ACCURACY,
    SM_BRIDGING_RECOGNITION_F1,
    SM_BRIDGING_F1,
    SM_TRIGGER_F1,
    SM_VPE_TRIGGER_F1,
    SM_SLUICE_TRIGGER_F1,
    SM_N_LABEL_METRICS,
} SmLabelMetric;

const char *sm_label_metric_name(SmLabelMetric metric);

/* For the accuracy, every gold anaphor counts as predicted, so that it equals the F1. */
typedef struct {
    double n_right, n_gold, n_predicted;
} SmLabelCounts;

/* As a percentage; 0 with nothing to count. */
double sm_label_counts_f1(SmLabelCounts counts);

/* Counts add up over documents. Those of a layer that the gold lacks are 0. */
typedef struct {
    SmLayers layers; /* the gold's */
    SmClusterCounts clusters;
    SmLabelCounts labels[SM_N_LABEL_METRICS];
} SmDocumentCounts;

/* Both are arrays of SmArticle, with the same documents in the same order. An SmDocumentCounts for
 * each. Fails if two texts differ. */
GArray *sm_documents_count(const GPtrArray *gold, const GPtrArray *predicted, GError **error);

/* {metric: percentage} of those counts; `in_full` adds recall and precision. */
cJSON *sm_documents_report(const GArray *counts, bool in_full);

/* Both in one call: {metric: percentage}, for the layers that the gold has. */
cJSON *sm_score_documents(const GPtrArray *gold, const GPtrArray *predicted, GError **error);

/* "conll", or without coreference "bridging_f1", or without that "trigger_f1". */
const char *sm_documents_main_metric(SmLayers layers);

/* The layers that any document has, of an array of SmArticle. */
SmLayers sm_documents_layers(const GPtrArray *articles);
