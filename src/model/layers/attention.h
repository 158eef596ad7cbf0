/* Multi-head self-attention within each window of a micro-batch. */
#pragma once
#include "base/memory.h"
#include "model/pass.h"

typedef struct {
    size_t n_heads, head_size;
    size_t reach; /* a token sees those at most this far away; 0 for its whole window */
    /* Longer windows are cut into parts of at most this, for the cache and to give all threads
     * work. The last bits depend on it. 0 leaves them whole, unless very many threads train. */
    size_t part_tokens;
    /* All layers may share the rest. */
    float *scratch; /* a stretch per thread */
    size_t thread_scratch_floats;
    float *sums; /* the parts' gradients, before they are rounded to bf16 */
} SmAttention;

/* With width = n_heads * head_size: */
typedef struct {
    SmValues qkv;    /* [n_tokens][3][width], written by the caller */
    SmValues out;    /* [n_tokens][width] */
    float *log_sums; /* [n_heads][n_tokens] */
} SmAttentionState;

void sm_attention_reserve_scratch(SmAttention *attention, SmArena *arena, size_t max_length,
                                  int n_threads);
/* For a backward pass in bf16, whose windows may be cut. */
void sm_attention_reserve_sums(SmAttention *attention, SmArena *arena, SmWorkspaceLimits limits);
SmAttentionState sm_attention_reserve(const SmAttention *attention, SmArena *arena,
                                      size_t max_tokens, SmDtype dtype);

/* The heads drop at sites dropout.site to dropout.site + n_heads - 1. */
void sm_attention_forward(const SmAttention *layer, const SmPass *pass, const SmMicroBatch *batch,
                          SmAttentionState state, SmDropout dropout);

/* Overwrites d_qkv. */
void sm_attention_backward(const SmAttention *layer, const SmPass *pass, const SmMicroBatch *batch,
                           SmAttentionState state, SmDropout dropout, SmValues d_qkv,
                           SmValues d_out);
