/* BERT's input: dropout(LayerNorm(word + position + segment)). */
#pragma once
#include "model/layers/norm.h"

typedef struct {
    size_t width, n_positions, n_segments;
    size_t words, positions, segments; /* offsets */
    SmNorm norm;
} SmEmbedding;

/* Declares the first two slices: the word table, and the rest. n_segments may be 0. */
SmEmbedding sm_embedding_declare(SmParams *params, size_t n_words, size_t n_positions,
                                 size_t n_segments, size_t width, float epsilon, const char *name);

void sm_embedding_forward(const SmEmbedding *embedding, const SmPass *pass, const SmChunk *chunk,
                          SmNormState state, SmDropout dropout, float *y);

/* Spoils dy. `partials` is as for sm_norm_backward. */
void sm_embedding_backward(const SmEmbedding *embedding, const SmPass *pass, const SmChunk *chunk,
                           SmNormState state, SmDropout dropout, float *dy, float *partials);
