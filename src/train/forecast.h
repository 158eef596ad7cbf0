/* What a run would draw and cost, without training. */
#pragma once
#include "train/inputs.h"

/* Text for the user: for each stage, each task's share over time and its passes; then the memory
 * of a rank, and the time if every rank multiplies matrices as fast as this process does now.
 * `encoder` has no activations yet. The caller frees the text. */
char *sm_forecast(const SmConfig *config, const SmInputs *inputs, SmEncoder *encoder,
                  size_t n_ranks);
