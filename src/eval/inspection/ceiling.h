/* The best scores that are within reach, as {metric: percentage}. */
#pragma once
#include "eval/evaluation.h"

/* The scores of the gold answers themselves, which fall short where a context lacks its answer. */
cJSON *sm_ceiling_of_pairs(const SmGold *gold, GError **error);

/* The scores of the decoder when the logits point at a gold answer, so that windows and the limits
 * on spans count too. */
cJSON *sm_ceiling_of_dataset(SmDataset *dataset, const SmEvaluationOptions *options,
                             GError **error);
