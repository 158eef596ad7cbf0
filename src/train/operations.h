/* The floating-point operations that a stage of a run takes, roughly. */
#pragma once
#include "train/inputs.h"

double sm_operations_of_training(const SmInputs *inputs, size_t stage, SmCost cost);

/* The last stage's include the run's final evaluation. */
double sm_operations_of_evaluating(const SmInputs *inputs, size_t stage, SmCost cost);
