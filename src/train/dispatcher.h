/* Plans each step and each round of evaluation, and hands it to the peers. */
#pragma once
#include "eval/evaluation.h"
#include "resources/memory_estimate.h"
#include "train/peers.h"
#include "train/step/planner.h"

/* The pointers are borrowed. */
typedef struct {
    SmPeers *peers;
    const SmMonitor *monitor;
    const SmModelFolder *model;
    const char *const *heads; /* as for sm_model_new */
    size_t max_batch;         /* 0 only predicts */
    size_t max_length, micro_batch_tokens;
    size_t max_passage; /* in tokens; 0 if no step has one */
    SmPrecision precision;
    SmDtype gradient_dtype;
    double average_decay;
    int threads; /* or 0 */
    /* Either both are 0, or results do not depend on the ranks and threads. */
    size_t fixed_micro_batches, fixed_tiles;
} SmDispatcherOptions;

typedef struct {
    SmPeers *peers;
    const SmMonitor *monitor;
    const char *const *heads;
    SmMemoryEstimate estimate;
    SmPlannerOptions planning;
    size_t eval_micro_batch_tokens;

    /* From sm_dispatcher_allocate on. */
    SmReplica *replica; /* rank 0's */
    SmPlanner *planner;
    SmBatch *round;
    size_t *micro_batch_of; /* per window of the round */
    double longest_seconds; /* that a step or a round of evaluation has taken */
} SmDispatcher;

/* Chooses the ranks' threads and learns their limits, but takes no memory for the model yet. */
SmDispatcher *sm_dispatcher_new(const SmDispatcherOptions *options);
void sm_dispatcher_free(SmDispatcher *dispatcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmDispatcher, sm_dispatcher_free)

/* Makes each rank's replica, unless the workload cannot fit. All that follows needs them. */
bool sm_dispatcher_allocate(SmDispatcher *dispatcher, const SmWorkload *workload, GError **error);

SmStepResult sm_dispatcher_train(SmDispatcher *dispatcher, const SmBatch *batch,
                                 const SmUpdate *update, float dropout);

enum { SM_NO_HEAD = -1 };

/* A forward pass over many windows. */
typedef struct {
    SmExampleSource source;
    const size_t *windows; /* indices into the source; NULL for all, in order */
    size_t n_windows;
    int32_t head;
    SmEvaluation *evaluation; /* says how to decode each window; NULL with SM_NO_HEAD */
    /* Gets each window's index, in order, with its SmDecodedWindow or else the encoder's states. */
    bool (*take)(void *data, size_t index, const void *output, GError **error);
    void *data;
    const char *label; /* for the progress line */
} SmForwardJob;

bool sm_dispatcher_forward(SmDispatcher *dispatcher, const SmForwardJob *job, GError **error);

/* Runs the windows of an evaluation, showing progress under `label`. */
bool sm_dispatcher_evaluate(SmDispatcher *dispatcher, SmDataset *dataset, int32_t head,
                            SmEvaluation *evaluation, const char *label, GError **error);
