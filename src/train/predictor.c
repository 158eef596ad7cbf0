#include "train/predictor.h"

#include "base/log.h"
#include "data/pairs.h"
#include "data/passages.h"
#include "infer/session.h"
#include "train/annotate.h"

struct SmPredictor {
    SmDispatcher *dispatcher;
};

/* The micro-batches are those of a run's own evaluation, since the last bits depend on them. */
SmPredictor *sm_predictor_new(const SmModelFolder *folder, const SmPredictorOptions *options,
                              GError **error) {
    size_t max_length = (size_t)options->settings.windowing.max_length;
    g_autoptr(SmPredictor) predictor = g_new(SmPredictor, 1);
    predictor->dispatcher = sm_dispatcher_new(
        &(SmDispatcherOptions){.peers = options->peers,
                               .monitor = options->monitor,
                               .model = folder,
                               .heads = (const char *const *)folder->metadata.heads,
                               .max_length = max_length,
                               .micro_batch_tokens = MAX(max_length, SM_PREDICTION_TOKENS),
                               .precision = options->precision,
                               .threads = options->threads});
    if (!sm_dispatcher_allocate(predictor->dispatcher, &(SmWorkload){0}, error))
        return NULL;
    SmReplica *replica = predictor->dispatcher->replica;
    SmPackedWeights *frozen =
        options->peers->n_ranks == 1 ? replica->packed : NULL; /* others need the masters */
    if (!sm_model_folder_read_frozen(folder, replica->model, replica->weights, frozen,
                                     replica->compute, error))
        return NULL;
    options->peers->broadcast_state(options->peers, false);
    return g_steal_pointer(&predictor);
}

void sm_predictor_free(SmPredictor *predictor) {
    if (!predictor)
        return;
    sm_dispatcher_free(predictor->dispatcher);
    g_free(predictor);
}

bool sm_predictor_evaluate(SmPredictor *predictor, SmDataset *dataset, int32_t head,
                           SmEvaluation *evaluation, GError **error) {
    double start = sm_now(), n_tokens = 0;
    if (!sm_dispatcher_evaluate(predictor->dispatcher, dataset, head, evaluation, "predicting",
                                error))
        return false;
    size_t n_windows;
    const size_t *windows = sm_evaluation_windows(evaluation, &n_windows);
    for (size_t i = 0; i < n_windows; i++)
        n_tokens += sm_dataset_window_length(dataset, windows[i]);
    sm_log("read %zu window(s): %.0f tokens/s", n_windows, n_tokens / (sm_now() - start));
    return true;
}

bool sm_predictor_annotate(SmPredictor *predictor, SmDataset *dataset, SmAnnotation annotation,
                           const char *path, GError **error) {
    SmDispatcher *dispatcher = predictor->dispatcher;
    g_autoptr(GPtrArray) gold = sm_dataset_read_documents(dataset, 0, dispatcher->monitor, error);
    g_autoptr(GPtrArray) predicted =
        gold ? sm_annotate_documents(dispatcher, gold, annotation,
                                     sm_dataset_windowing(dataset)->max_length, "predicting", error)
             : NULL;
    if (!predicted || !sm_pairs_write(predicted, path, error))
        return false;
    sm_log("%s: %u documents", path, predicted->len);
    return true;
}
