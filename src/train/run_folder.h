/* A run folder, held by one job at a time. */
#pragma once
#include "base/error.h"

typedef struct {
    char *path;
    char *config, *log, *results, *results_table;
    char *checkpoints, *shards, *predictions, *model;

    char *lock, *owner, *token;
    int lock_fd;
    bool is_new;
} SmRunFolder;

/* Makes the folder if need be, and locks it. Refuses one that another job holds, and one with files
 * that a run would overwrite but did not write. */
SmRunFolder *sm_run_folder_open(const char *path, GError **error);
void sm_run_folder_free(SmRunFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmRunFolder, sm_run_folder_free)

/* Takes back all that opening and sharding wrote, if no run has started in the folder. */
void sm_run_folder_abandon(SmRunFolder *folder);

/* Where file locks do not reach across nodes, the job that came last holds the folder. Call this
 * before each write, so that an earlier job stops instead. */
bool sm_run_folder_check_owner(const SmRunFolder *folder, GError **error);
