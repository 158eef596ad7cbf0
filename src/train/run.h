/* A run and its folder: opening its inputs, starting or resuming, and all that it writes. */
#pragma once
#include "train/checkpoint.h"
#include "train/inputs.h"
#include "train/replica.h"
#include "train/run_folder.h"
#include "train/run_log.h"

typedef struct {
    SmConfig *config;
    SmModelFolder *model;
    SmRunFolder *folder;
    SmInputs *inputs;

    /* From sm_run_start on. */
    SmCheckpoint state;
    SmRunLog *log;
    char *id;
    bool is_finished;
    double save_seconds; /* the longest so far; before the first save, a cautious guess */
} SmRun;

/* Takes ownership of the config, and opens its model. */
SmRun *sm_run_new(SmConfig *config, GError **error);
void sm_run_free(SmRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmRun, sm_run_free)

/* Locks the folder and opens the data, then fills the replica from the last checkpoint, or else
 * from the model. Bad input leaves no trace of a new run. Heeds sm_stop_check. */
bool sm_run_start(SmRun *run, const char *folder, SmReplica *replica, GError **error);

/* state.weights, or their average if the stage has one yet. */
const float *sm_run_model_weights(const SmRun *run);

/* Both need the replica's state to be whole. */
bool sm_run_save_checkpoint(SmRun *run, GError **error);
bool sm_run_save_model(SmRun *run, const SmReplica *replica, GError **error);

/* Where a task's final predictions go. The caller frees the path. */
char *sm_run_predictions_path(const SmRun *run, size_t task, SmSplit split);

/* Writes state.results, which marks the run as finished. */
bool sm_run_finish(SmRun *run, GError **error);
