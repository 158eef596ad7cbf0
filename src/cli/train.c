#include "base/log.h"
#include "cli/command.h"
#include "eval/results.h"
#include "experiment/launch/input_checksums.h"
#include "experiment/launch/sbatch.h"
#include "resources/cpus.h"
#include "train/job.h"

#include <stdio.h>
#include <string.h>

static const SmUsage usage = {
    .arguments = "CONFIG.json -o RUN",
    .summary =
        "Fine-tunes a model on a mixture of tasks, alone or under mpirun or srun, and prints "
        "its scores.\nRun the same command again to resume.",
    .details = "SIGUSR1, SIGTERM or SIGINT to any rank saves a checkpoint and exits with 75.\n"
               "docs/training.md lists the config's keys. For a few hundred questions, add --set\n"
               "preset=small.\n\n"
               "Example:\n"
               "  mpirun -n 2 spanmix train configs/quickstart.json -o runs/first --set seed=1\n",
    .min_arguments = 1,
    .max_arguments = 1,
};

static bool read_count(const char *text, const char *option, size_t least, size_t most,
                       size_t *count, GError **error) {
    guint64 number;
    if (!g_ascii_string_to_unsigned(text, 10, least, most, &number, NULL))
        return sm_bad_input(error, "%s: expected a number from %zu to %zu, not '%s'", option, least,
                            most, text);
    *count = number;
    return true;
}

static bool read_sizing(const char *nodes, const char *cpus, SmSizing *sizing, GError **error) {
    g_auto(GStrv) counts = g_strsplit(nodes && *nodes ? nodes : "1", ",", SM_MAX_SIZINGS);
    for (size_t *next = sizing->node_counts; counts[sizing->n_sizes]; next++, sizing->n_sizes++)
        if (!read_count(g_strstrip(counts[sizing->n_sizes]), "--nodes, in rising order",
                        sizing->n_sizes ? next[-1] + 1 : 1, SM_MAX_NODES, next, error))
            return false;
    sizing->cpus_per_node = sm_cpus_count();
    return !cpus || read_count(cpus, "--cpus", 1, SM_MAX_NODE_CPUS, &sizing->cpus_per_node, error);
}

static char *shell_word(const char *word) {
    bool is_plain = word[strspn(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=.,/")] == '\0';
    return is_plain ? g_strdup(word) : g_shell_quote(word);
}

static void append_word(GString *words, const char *word) {
    g_autofree char *quoted = shell_word(word);
    g_string_append_printf(words, " %s", quoted);
}

static char *job_arguments(const SmTrainOptions *options) {
    GString *words = g_string_new("train");
    append_word(words, options->config);
    append_word(words, options->folder ? options->folder : "RUN");
    for (const char *const *each = options->assignments; each && *each; each++)
        append_word(g_string_append(words, " --set"), *each);
    return g_string_free(words, FALSE);
}

/* The shortest name that runs the script from the current folder. */
static char *submit_command(void) {
    g_autofree char *installed = g_find_program_in_path("spanmix-submit");
    if (installed)
        return g_strdup("spanmix-submit");
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *script = program ? sm_sbatch_find_script(program, NULL) : NULL;
    g_autofree char *nearby = g_canonicalize_filename("jobs/submit", NULL);
    return shell_word(script && strcmp(script, nearby) != 0 ? script : "jobs/submit");
}

static bool print_dry_run(const SmTrainOptions *options, const char *nodes, const char *cpus,
                          GError **error) {
    g_autofree char *submit = submit_command(), *arguments = job_arguments(options);
    SmSizing sizing = {.submit = submit, .arguments = arguments};
    g_autoptr(GString) text = g_string_new(NULL);
    bool ok = read_sizing(nodes, cpus, &sizing, error) &&
              sm_job_dry_run(options, nodes || cpus ? &sizing : NULL, text, error);
    fputs(text->str, stdout);
    fflush(stdout); /* ahead of any refusal */
    return ok;
}

static void print_scores(const char *title, const cJSON *scores, const char *end) {
    if (!scores || !scores->child)
        return;
    g_autofree char *table = sm_results_render(scores, SM_RESULTS_MAIN, SM_TABLE_MARKDOWN);
    sm_progress_clear();
    printf("%s:\n\n%s%s", title, table, end);
}

static void print_first_scores(const cJSON *scores) {
    print_scores("Before training", scores, "\n");
    fflush(stdout);
}

static bool train_and_print(const SmTrainOptions *options, GError **error) {
    g_autoptr(cJSON) results = sm_job_train(options, error);
    print_scores("After training", results, "");
    return results;
}

bool sm_command_train(int argc, char **argv, SmPeers *peers, GError **error) {
    g_autofree char *folder = NULL;
    g_autofree char *nodes = NULL;
    g_autofree char *cpus = NULL;
    g_auto(GStrv) assignments = NULL;
    gboolean dry_run = FALSE, profile = FALSE;
    gint64 stop_after = 0;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder, "The run folder", "RUN"},
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &assignments,
         "Override a key, such as tasks.vpe.eval_limit=50", "KEY=VALUE"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run,
         "Print the mixture, memory and time; write nothing", NULL},
        {"nodes", 0, 0, G_OPTION_ARG_STRING, &nodes, "With it, size a job for each number of nodes",
         "N,N..."},
        {"cpus", 0, 0, G_OPTION_ARG_STRING, &cpus, "The cores of such a node (this host's)", "N"},
        {"stop-after", 0, 0, G_OPTION_ARG_INT64, &stop_after,
         "Stop after this step, as a signal would", "STEP"},
        {"profile", 0, 0, G_OPTION_ARG_NONE, &profile, "Show the steps' time by phase", NULL},
        {0},
    };
    if (!sm_command_parse(&usage, entries, &argc, &argv, error))
        return false;
    SmTrainOptions options = {peers,  argv[1],    (const char *const *)assignments,
                              folder, stop_after, {profile, print_first_scores}};
    if (dry_run)
        return print_dry_run(&options, nodes, cpus, error);
    if (nodes || cpus)
        return sm_bad_input(error, "--nodes and --cpus size a job, and need --dry-run");
    return sm_command_require(folder, "-o RUN", error) && sm_input_checksums_check(folder, error) &&
           train_and_print(&options, error);
}
