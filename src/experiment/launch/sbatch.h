/* A sweep's calls of sbatch, through jobs/submit and with the user's options. */
#pragma once
#include "base/error.h"

typedef struct SmSbatch SmSbatch;

/* The path of the jobs/submit that goes with `program`, which the caller frees. */
char *sm_sbatch_find_script(const char *program, GError **error);

/* The jobs start in `folder`, and run `program`. `options` ends with NULL, and may be NULL. It
 * borrows the folder and the options. */
SmSbatch *sm_sbatch_new(const char *folder, const char *program, const char *const *options,
                        GError **error);
void sm_sbatch_free(SmSbatch *sbatch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmSbatch, sm_sbatch_free)

/* In both calls, `words` are options that outrank the user's, and then the script and its
 * arguments. They end with NULL, and empty ones are left out. */

/* Gives "ID" or "ID;CLUSTER", which the caller frees, or NULL once the user has been told why.
 * `log` is a pattern for a file in the folder's slurm/. */
char *sm_sbatch_submit(const SmSbatch *sbatch, const char *log, const char *const *words);

/* Whether Slurm would take the job; nothing is submitted. `reply` may be NULL, or gets what sbatch
 * said, which the caller frees. */
bool sm_sbatch_test(const SmSbatch *sbatch, const char *const *words, char **reply);
