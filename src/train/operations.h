/* The floating-point operations that a step or a stage takes, roughly. */
#pragma once
#include "model/model.h"
#include "train/sampling/inputs.h"

/* Of the forward and backward passes over a batch, by its real words where it has them. */
double sm_operations_of_batch(const SmBatch *batch, SmCost cost);

/* Of a forward pass. A passage is encoded in segments of about `max_length`, and then goes through
 * the document head. */
double sm_operations_of_example(const SmModel *model, SmExampleSource source, size_t index,
                                int32_t max_length);

double sm_operations_of_training(const SmInputs *inputs, size_t stage, const SmModel *model);

/* The last stage's include the run's final evaluation. */
double sm_operations_of_evaluating(const SmInputs *inputs, size_t stage, const SmModel *model);

/* Measures how many of them the compute's threads would do in training. */
double sm_operations_per_second(const SmCompute *compute);
