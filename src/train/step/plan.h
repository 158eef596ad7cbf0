/* A batch cut into micro-batches, each dealt to a rank. All but the counts lies in one block of
 * bytes, so the coordinator sends it as it is and workers need no files. */
#pragma once
#include "base/error.h"
#include "model/pass.h"

typedef struct {
    size_t n_micro_batches, n_examples, n_tokens;
    bool has_words, has_passages; /* never both */
    bool wants_states;            /* a prediction gives the encoder's states, not logits */
} SmPlanSize;

typedef struct {
    size_t rank;
    size_t first_example, n_examples;
    size_t first_token, n_tokens;
    size_t first_request_byte, n_request_bytes; /* among the replica's decoding requests */
} SmPlannedMicroBatch;

typedef struct {
    SmPlanSize size;
    SmPlannedMicroBatch *micro_batches;
    SmExample *examples; /* micro-batch after micro-batch */
    size_t *slots;       /* each example's place in the batch */
    int32_t *tokens;
    SmWord *words;              /* beside the tokens, or NULL */
    SmPassageRow *passage_rows; /* likewise */
    void *block;
    size_t n_bytes;
} SmPlan;

size_t sm_plan_bytes(size_t max_examples, size_t max_length);

SmPlan *sm_plan_new(size_t max_examples, size_t max_length, GError **error);
void sm_plan_free(SmPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmPlan, sm_plan_free)

/* Points the arrays into the block, and sets n_bytes. */
void sm_plan_resize(SmPlan *plan, SmPlanSize size);

/* `gradient_rows` has an entry per token of the plan, or is NULL. */
SmMicroBatch sm_plan_micro_batch(const SmPlan *plan, size_t index, const int32_t *gradient_rows);
