/* Answers by rules of thumb, to put beside a model's. docs/tasks.md states the rules. */
#pragma once
#include "eval/gold.h"
#include "infer/predictions.h"

/* `name` is a rule, "trivial" for the one that suits the kind, or "gold" for the gold answers.
 * Only "gold" looks at answers, and no rule at which mentions corefer. */
SmPredictions *sm_baseline_predict(const char *name, const SmGold *gold, GError **error);

/* The same for an array of SmArticle of the kind "document", which gives another. The rules link
 * the gold's own mentions and bridging anaphors, so their scores do not compare with a model's. */
GPtrArray *sm_baseline_predict_documents(const char *name, const GPtrArray *gold, GError **error);
#define SM_BASELINE_CAVEAT                                                                         \
    "the baseline was given the gold's mentions and anaphors, which a model must find"

/* What "trivial" stands for there, for the main metric of these layers. */
const char *sm_baseline_documents_label(SmLayers layers);
