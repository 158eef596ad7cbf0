#include "experiment/plan/run_name.h"

#include "base/lookup.h"
#include "experiment/plan/digest.h"
#include "run/folder.h"

enum { RUN_NAME_DIGITS = 12 };

static char *name_run(const SmRunIdentity *run, const char *of_request) {
    const SmRunEstimate *first = run->first_stage, *own = run->estimate;
    g_autofree char *identity = g_strdup_printf("%s %" G_GINT64_FORMAT " %s", of_request, run->seed,
                                                first ? run->first_folder : "");
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    g_autofree char *name = !first           ? g_strdup(own->name)
                            : own->n_updates ? g_strconcat(first->name, "-then-", own->name, NULL)
                                             : g_strconcat(first->name, "-scored", NULL);
    return g_strdup_printf(SM_RUNS_FOLDER "/%s-seed%" G_GINT64_FORMAT "-%.*s", name, run->seed,
                           RUN_NAME_DIGITS, digest);
}

/* A run that was named without regard to the word list is kept unless it was trained with another.
 * Its saved model shows that; before there is one, resuming compares the run's own record. */
static bool keeps_former_run(const SmRunEstimate *estimate, const char *sweep, const char *run,
                             GError **fault) {
    g_autofree char *record = g_build_filename(sweep, run, SM_RUN_CONFIG, NULL);
    g_autofree char *results = g_build_filename(sweep, run, SM_RUN_RESULTS, NULL);
    g_autofree char *words = g_build_filename(sweep, run, SM_RUN_MODEL, SM_WORDS_FILE, NULL);
    if (sm_path_is_absent(record))
        return false;
    if (!estimate->words_sha256 || sm_path_is_absent(results))
        return true;
    g_autoptr(GError) error = NULL;
    g_autofree char *sha256 = sm_file_sha256(words, NULL, &error);
    sm_check_readable(error, fault);
    return g_strcmp0(sha256, estimate->words_sha256) == 0;
}

char *sm_run_name_choose(const SmRunIdentity *run, const char *sweep, GError **fault) {
    const SmRunEstimate *estimate = run->estimate;
    g_autofree char *former =
        estimate->former_digest && sweep ? name_run(run, estimate->former_digest) : NULL;
    return former && keeps_former_run(estimate, sweep, former, fault)
               ? g_steal_pointer(&former)
               : name_run(run, estimate->digest);
}
