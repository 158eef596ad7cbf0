/* Runs a trained model over a dataset, on all ranks. Rank 0 only, as every command is. */
#pragma once
#include "eval/evaluation.h"
#include "model/trained.h"

typedef struct {
    const char *model; /* a folder or a hub id */
    const char *head;  /* a task's name where the model has a head per task, or NULL */
    int threads;       /* per rank; 0 follows the CPUs that each was given */
} SmPredictorOptions;

typedef struct SmPredictor SmPredictor;

/* Loads the model and calls `job`. */
bool sm_predictor_run(const SmPredictorOptions *options,
                      bool (*job)(SmPredictor *predictor, void *data, GError **error), void *data,
                      GError **error);

const SmTokenizer *sm_predictor_tokenizer(const SmPredictor *predictor);
const char *sm_predictor_folder(const SmPredictor *predictor);
int32_t sm_predictor_max_length(const SmPredictor *predictor);
const SmTrained *sm_predictor_trained(const SmPredictor *predictor);

/* Feeds the evaluation the logits of all its windows. */
bool sm_predictor_evaluate(SmPredictor *predictor, SmDataset *dataset, SmEvaluation *evaluation,
                           GError **error);
