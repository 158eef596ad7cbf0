#include "experiment/launch/sbatch.h"

#include "base/log.h"

#include <stdlib.h>
#include <string.h>

struct SmSbatch {
    const char *folder;
    const char *const *options;
    char *script;
    char *log_option; /* to be followed by a file's name */
    GStrv environment;
};

/* Beside ~/bin, jobs/submit might be a script of the user's own. */
static bool has_scripts(const char *folder) {
    g_autofree char *path = g_build_filename(folder, "sweep.sbatch", NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* In a checkout the program lies in build/, and in an installation in bin/. */
char *sm_sbatch_find_script(const char *program, GError **error) {
    g_autofree char *bin = g_path_get_dirname(program);
    g_autofree char *prefix = g_path_get_dirname(bin);
    g_autofree char *installed = g_build_filename(prefix, "share", "spanmix", "jobs", NULL);
    g_autofree char *checkout = g_build_filename(prefix, "jobs", NULL);
    const char *folder = g_getenv("SPANMIX_JOBS");
    if (!folder)
        folder = has_scripts(checkout) && !has_scripts(installed) ? checkout : installed;
    g_autofree char *script = g_build_filename(folder, "submit", NULL);
    if (has_scripts(folder))
        return g_canonicalize_filename(script, NULL);
    sm_bad_input(error, "%s has no sweep.sbatch; set SPANMIX_JOBS to the folder of job scripts",
                 folder);
    return NULL;
}

/* The jobs run in the sweep's folder, so that its name is no part of any command. */
static GStrv environment_for(const char *program) {
    GStrv environment = g_environ_setenv(g_get_environ(), "SPANMIX_PROGRAM", program, TRUE);
    environment = g_environ_setenv(environment, "SPANMIX_SUBMIT_NAMES_CLUSTER", "1", TRUE);
    const char *given = g_getenv("SPANMIX_SITE");
    g_autofree char *site = given && *given ? g_canonicalize_filename(given, NULL) : NULL;
    return site ? g_environ_setenv(environment, "SPANMIX_SITE", site, TRUE) : environment;
}

/* Slurm reads % and \ in the whole path of a log, even in the part that a relative one implies. */
static char *log_option_for(const char *folder, GError **error) {
    g_autofree char *real = realpath(folder, NULL);
    g_autoptr(GString) path = g_string_new(real);
    g_string_replace(path, "%", "%%", 0);
    if (real && !strchr(real, '\\'))
        return g_strconcat("--output=", path->str, "/slurm/", NULL);
    sm_bad_input(error, "%s: Slurm cannot write logs to a path with a backslash", folder);
    return NULL;
}

SmSbatch *sm_sbatch_new(const char *folder, const char *program, const char *const *options,
                        GError **error) {
    g_autoptr(SmSbatch) sbatch = g_new(SmSbatch, 1);
    *sbatch = (SmSbatch){folder, options, sm_sbatch_find_script(program, error),
                         .environment = environment_for(program)};
    if (!sbatch->script || !(sbatch->log_option = log_option_for(folder, error)))
        return NULL;
    return g_steal_pointer(&sbatch);
}

void sm_sbatch_free(SmSbatch *sbatch) {
    if (!sbatch)
        return;
    g_free(sbatch->script);
    g_free(sbatch->log_option);
    g_strfreev(sbatch->environment);
    g_free(sbatch);
}

/* Without `messages`, they go to the user. */
static bool call(const SmSbatch *sbatch, const char *option, const char *const *words,
                 char **answer, char **messages) {
    g_autoptr(GPtrArray) command = g_ptr_array_new();
    g_ptr_array_add(command, sbatch->script);
    for (const char *const *word = sbatch->options; word && *word; word++)
        g_ptr_array_add(command, (char *)*word);
    g_ptr_array_add(command, (char *)option);
    for (; *words; words++)
        if (**words)
            g_ptr_array_add(command, (char *)*words);
    g_ptr_array_add(command, NULL);

    g_autoptr(GError) fault = NULL;
    int status;
    if (g_spawn_sync(sbatch->folder, (char **)command->pdata, sbatch->environment, G_SPAWN_DEFAULT,
                     NULL, NULL, answer, messages, &status, &fault))
        return status == 0;
    if (messages)
        *messages = g_strdup(fault->message);
    else
        sm_log("%s", fault->message);
    return false;
}

char *sm_sbatch_submit(const SmSbatch *sbatch, const char *log, const char *const *words) {
    g_autofree char *option = g_strconcat(sbatch->log_option, log, NULL);
    g_autofree char *id = NULL;
    if (!call(sbatch, option, words, &id, NULL))
        return NULL;
    id[strcspn(id, " \r\n")] = '\0';
    return g_regex_match_simple("^[0-9]+(;.+)?$", id, G_REGEX_RAW, 0) ? g_steal_pointer(&id) : NULL;
}

bool sm_sbatch_test(const SmSbatch *sbatch, const char *const *words, char **reply) {
    g_autofree char *answer = NULL;
    g_autofree char *messages = NULL;
    bool is_taken = call(sbatch, "--test-only", words, &answer, &messages);
    if (reply)
        *reply = g_strstrip(g_steal_pointer(&messages));
    return is_taken;
}
