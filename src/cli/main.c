#include "base/log.h"
#include "cli/address_limit.h"
#include "cli/command.h"
#include "cli/signals.h"
#include "cli/version.h"
#include "mpi/coordinator.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *summary;
    /* A command has one of these two. */
    bool (*run)(int argc, char **argv, GError **error);
    bool (*run_on_ranks)(int argc, char **argv, SmPeers *peers, GError **error);
    bool catches_signals; /* on every rank, from the start */
} Command;

static const Command commands[] = {
    {"fetch", "download a pretrained model or an open corpus", .run = sm_command_fetch},
    {"convert", "turn a corpus into QA pairs or documents", .run = sm_command_convert},
    {"shard", "tokenize pairs into HDF5 shards", .run = sm_command_shard},
    {"inspect", "describe pairs, documents, shards or a checkpoint", .run = sm_command_inspect},
    {"train", "fine-tune a model on a mixture of tasks, or resume doing so",
     .run_on_ranks = sm_command_train, .catches_signals = true},
    {"predict", "answer questions with a trained model", .run_on_ranks = sm_command_predict},
    {"resolve", "find coreference, bridging and ellipsis in your own texts",
     .run = sm_command_resolve},
    {"score", "compare predictions with the gold answers", .run = sm_command_score},
    {"sweep", "train every combination of tasks, settings and seeds", .run = sm_command_sweep},
    {"report", "compare a sweep's arms, or two systems, with significance tests",
     .run = sm_command_report},
};

static void print_usage(FILE *stream) {
    fputs("Usage: spanmix COMMAND [ARGUMENT]...\n\n"
          "Trains models for coreference, bridging and ellipsis, and resolves texts with them,\n"
          "on CPUs, alone or with MPI.\n\n",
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

/* This runs after main has printed any error, so no launcher can kill rank 0 before it has. It also
 * runs when --help exits. */
static void close_peers(int status, void *peers) {
    ((SmPeers *)peers)->close(peers, status);
}

static SmPeers *start_peers(GError **error) {
    SmPeers *peers;
    bool ok = true;
    if (sm_mpi_is_launched())
        ok = sm_mpi_peers_start(&sm_signals, &peers, error);
    else
        peers = sm_local_peers_new(&sm_signals);
    on_exit(close_peers, peers);
    return ok ? peers : NULL;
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
    if (command->run)
        return command->run(argc, argv, error);
    if (command->catches_signals)
        sm_signals_catch();
    SmPeers *peers = start_peers(error);
    return peers && command->run_on_ranks(argc, argv, peers, error);
}

int main(int argc, char **argv) {
    sm_address_limit_restore_environment();
    setlocale(LC_CTYPE, "C.UTF-8"); /* for GLib's help; numbers keep the C locale's point */
    sm_json_abort_without_memory();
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
