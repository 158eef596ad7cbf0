/* What a sweep's runs cost. */
#pragma once
#include "train/inputs.h"

/* The floating-point operations of a run's training and evaluations, roughly. */
double sm_cost_of_run(const SmConfig *config, const SmInputs *inputs, SmCost cost);

/* Measures how many of them one CPU of this host does in a second of training. */
double sm_cost_measure_rate(void);
