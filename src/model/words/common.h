/* The parts of the parameter table that DrQA and QANet have in common. */
#pragma once
#include "model/encoder.h"

/* The keys that describe the fixed word table. With the second, its rows are whole words. */
#define SM_KEY_WORD_SIZE "word_size"
#define SM_KEY_N_WORDS "n_words"

/* Starts the encoder and its parameters with that table. On failure there is nothing to clear. */
bool sm_word_encoder_begin(SmEncoder *encoder, const cJSON *json, GError **error);

static inline size_t sm_word_size(const SmEncoder *encoder) {
    return sm_params_tensor(&encoder->params, 0)->width;
}

/* Declares a weight[n_out][n_in] for each head, each followed by a bias if asked. `names` is as for
 * sm_encoder_new. Returns the first one's offset. */
size_t sm_word_heads_declare(SmParams *params, size_t n_in, size_t n_out, bool has_bias,
                             const char *const *names);

/* Gives each weight without a starting deviation the one that preserves its input's variance. */
void sm_word_encoder_finish(SmEncoder *encoder);

/* Some weights are used twice, so every layer adds to the gradients. Returns the pass to give them,
 * after zeroing the gradients unless `pass` adds too. */
SmPass sm_word_encoder_begin_backward(const SmEncoder *encoder, const SmPass *pass);
