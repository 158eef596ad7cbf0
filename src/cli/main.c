#include "base/log.h"
#include "base/stop.h"
#include "cli/command.h"
#include "cli/version.h"
#include "mpi/launch.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>

typedef enum { ALONE, ON_RANKS, ON_RANKS_UNTIL_SIGNALLED } Launch;

typedef struct {
    const char *name;
    const char *summary;
    bool (*run)(int argc, char **argv, GError **error);
    Launch launch;
} Command;

static const Command commands[] = {
    {"fetch", "download a pretrained model or an open corpus", sm_command_fetch, ALONE},
    {"convert", "turn a corpus into QA pairs", sm_command_convert, ALONE},
    {"shard", "tokenize pairs into HDF5 shards", sm_command_shard, ALONE},
    {"inspect", "describe pairs, shards or a checkpoint", sm_command_inspect, ALONE},
    {"train", "fine-tune a model on a mixture of tasks, or resume doing so", sm_command_train,
     ON_RANKS_UNTIL_SIGNALLED},
    {"predict", "answer questions with a trained model", sm_command_predict, ON_RANKS},
    {"score", "compare predictions with the gold answers", sm_command_score, ALONE},
    {"sweep", "train every combination of tasks, settings and seeds", sm_command_sweep, ALONE},
    {"report", "compare a sweep's arms, or two systems, with significance tests", sm_command_report,
     ALONE},
};

static void print_usage(FILE *stream) {
    fputs("Usage: spanmix COMMAND [ARGUMENT]...\n\n"
          "Trains span-selection models on mixtures of tasks, on CPUs, with MPI.\n\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-9s%s\n", commands[i].name, commands[i].summary);
    fputs("\n'spanmix COMMAND --help' gives the options and an example.\n"
          "'spanmix --version' names the build, its libraries and the kernels for this CPU.\n"
          "Exit status: 0 done, 1 failed, 2 bad usage or input, 75 stopped with a checkpoint.\n",
          stream);
}

static bool is_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* The build and the shell's completion read the help, on login nodes where MPI may not start.
 * Under mpirun the ranks are still launched, so that only one prints it. */
static bool needs_ranks(const Command *command, int argc, char **argv) {
    bool only_helps = argc == 2 && is_help(argv[1]) && !g_getenv("OMPI_COMM_WORLD_SIZE");
    return command->launch != ALONE && !only_helps;
}

static bool run(int argc, char **argv, GError **error) {
    if (is_help(argv[0])) {
        print_usage(stdout);
        return true;
    }
    if (strcmp(argv[0], "--version") == 0) {
        sm_version_print();
        return true;
    }
    const Command *command = sm_table_find(commands, argv[0], "command", error);
    if (!command)
        return false;
    g_autofree char *name = g_strconcat("spanmix ", command->name, NULL);
    g_set_prgname(name);
    if (command->launch == ON_RANKS_UNTIL_SIGNALLED)
        sm_stop_catch_signals();
    return (!needs_ranks(command, argc, argv) || sm_launch_ranks(error)) &&
           command->run(argc, argv, error);
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* for GLib's help; numbers keep the C locale's point */
    if (argc < 2) {
        print_usage(stderr);
        return SM_ERROR_INPUT;
    }
    g_autoptr(GError) error = NULL;
    if (run(argc - 1, argv + 1, &error) && (fflush(stdout) != 0 || ferror(stdout)))
        sm_fail(&error, SM_ERROR_FAILED, "standard output: %s", g_strerror(errno));
    if (!error)
        return 0;
    sm_log("spanmix: %s", error->message);
    return sm_error_exit_status(error);
}
