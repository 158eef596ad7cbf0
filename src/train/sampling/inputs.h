/* A run's datasets, opened and checked for every stage before any training. */
#pragma once
#include "base/monitor.h"
#include "data/passages.h"
#include "eval/evaluation.h"
#include "model/batch.h"
#include "model/folder.h"
#include "train/sampling/sampler.h"

typedef struct SmInputs SmInputs;

/* Borrows the config, the model and the monitor, which all long work on the inputs polls. Pairs are
 * sharded below `shard_root`. */
SmInputs *sm_inputs_open(const SmConfig *config, const SmModelFolder *model, const char *shard_root,
                         const SmMonitor *monitor, GError **error);
void sm_inputs_free(SmInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmInputs, sm_inputs_free)

/* With the stage's windows. NULL for a split that the task lacks or the stage does not use. */
SmDataset *sm_inputs_dataset(const SmInputs *inputs, size_t stage, size_t task, SmSplit split);
/* From whichever stage uses it, or NULL. */
SmDataset *sm_inputs_any_dataset(const SmInputs *inputs, size_t task, SmSplit split);
/* The stage's dataset as windows, or for a document task as passages. The dataset is not NULL. */
SmExampleSource sm_inputs_source(const SmInputs *inputs, size_t stage, size_t task, SmSplit split);

/* For a message: the id of a drawn window's question, or the title of a passage's document. */
char *sm_inputs_name_draw(const SmInputs *inputs, size_t stage, SmDraw draw, GError **error);

/* The layers that a document task's head has once the run is over, with what it knew before. */
SmLayers sm_inputs_learnt_layers(const SmInputs *inputs, size_t task);

/* Whether "no answer" is the label of some of the task's training questions. */
bool sm_inputs_teach_abstaining(const SmInputs *inputs, size_t task);

/* The rule that the task's training pairs were made by, or else that the model knew; or NULL. */
const char *sm_inputs_context_rule(const SmInputs *inputs, size_t task);

/* The metric that stands for the task's dev set. */
const char *sm_inputs_main_metric(const SmInputs *inputs, size_t task);

const SmSampler *sm_inputs_sampler(const SmInputs *inputs, size_t stage);
const SmMonitor *sm_inputs_monitor(const SmInputs *inputs);

/* With room for any of the run's steps. */
SmBatch *sm_inputs_new_batch(const SmInputs *inputs);

/* Replaces the batch's contents with the drawn windows, labelled as the stage asks. */
bool sm_inputs_read_batch(const SmInputs *inputs, size_t stage, const SmDraw *draws, size_t n_draws,
                          SmBatch *batch, GError **error);

/* Over a task's dev set, within its "eval_limit". The inputs keep it until the task's is asked for
 * in another stage. */
SmEvaluation *sm_inputs_periodic_evaluation(SmInputs *inputs, size_t stage, size_t task,
                                            GError **error);

/* Over a whole dev or test set, with the last stage's windows. The caller frees it. */
SmEvaluation *sm_inputs_final_evaluation(const SmInputs *inputs, size_t task, SmSplit split,
                                         GError **error);

/* {task: {split: digest}}. */
cJSON *sm_inputs_digests(const SmInputs *inputs);

/* Logs each training set's windows by what becomes of them. */
void sm_inputs_log_counts(const SmInputs *inputs);

/* Warns of text that a training set shares with a dev or test set. */
bool sm_inputs_warn_of_overlap(const SmInputs *inputs, GError **error);
