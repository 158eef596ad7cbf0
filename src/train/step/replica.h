/* One rank's copy of the model, and its work on a plan. It talks to no other rank. */
#pragma once
#include "config/replica_options.h"
#include "infer/decoding_request.h"
#include "model/model.h"
#include "model/optimizer.h"
#include "train/step/plan.h"

/* How a replica's work meets that of other ranks. A rank on its own has none. */
typedef struct {
    /* These enclose the passes over a plan. */
    void (*begin_passes)(void *data, bool sums_gradients);
    void (*end_passes)(void *data);
    /* As in SmPass, but a gradient is final only after the rank's last micro-batch. */
    void (*await_weights)(void *data, size_t bucket);
    void (*gradient_is_final)(void *data, size_t bucket);
    /* Sums values[0..n) over the ranks. values[n] is spare. */
    void (*sum)(void *data, double *values, size_t n);
    void *data;
} SmReplicaHooks;

typedef struct {
    SmReplicaOptions options;
    SmPart part;
    SmCompute *compute;
    SmProfile profile;
    SmModel *model;
    SmWorkspace *workspace;
    float *weights;
    SmPackedWeights *packed;
    SmPlan *plan;             /* the caller fills it before each call below */
    float *outputs;           /* [plan's tokens][sm_replica_output_width] */
    GByteArray *requests;     /* for decoding a prediction's windows, which the caller may add */
    SmDecodedWindow *decoded; /* by example of the plan */

    /* For training only. */
    SmOptimizer *optimizer;
    float *gradients;
    double *exact_sums;   /* parallel to the gradients, or NULL */
    float *average;       /* parallel to the weights, but without their embedding table; or NULL */
    bool average_is_live; /* from a stage's first update on */
    SmEmbeddingRows embedding_rows;
    int32_t *row_of_word, *gradient_rows;
    double *micro_batch_losses;
    double *totals; /* the squared norm by block, the losses by slot, and one spare */
} SmReplica;

/* Takes ownership of the model. `part` is the rank among all. */
SmReplica *sm_replica_new(SmModel *model, const SmReplicaOptions *options, SmPart part,
                          GError **error);
void sm_replica_free(SmReplica *replica);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmReplica, sm_replica_free)

/* The weights that stand for the model: the average while it is live. */
static inline const float *sm_replica_model(const SmReplica *replica) {
    return replica->average_is_live ? replica->average : replica->weights;
}

/* A token's logits, or its state if the plan wants that. */
static inline size_t sm_replica_output_width(const SmReplica *replica) {
    return replica->plan->size.wants_states ? replica->model->encoder->hidden_size : 2;
}

/* After writing to the weights or the moments. The average counts if the moments do. */
void sm_replica_state_changed(SmReplica *replica, bool with_moments);

/* Fills in the outputs of this rank's micro-batches, and serves their requests. `hooks` may be
 * NULL, here and below. */
void sm_replica_predict(SmReplica *replica, const SmReplicaHooks *hooks);

typedef struct {
    const double *losses; /* per window of the batch, until the next step */
    double gradient_norm; /* if it is not finite, nothing was updated */
} SmStepResult;

/* Leaves the gradient of the batch's mean loss in this rank's partitions. */
SmStepResult sm_replica_forward_backward(SmReplica *replica, float dropout,
                                         const SmReplicaHooks *hooks);

/* That, and then the update of this rank's partitions of the weights and of their average. */
SmStepResult sm_replica_train_step(SmReplica *replica, const SmUpdate *update, float dropout,
                                   const SmReplicaHooks *hooks);

/* The part of a bucket that holds gradients in this step. */
SmBucket sm_replica_gradient_bucket(const SmReplica *replica, size_t bucket);
