#include "base/log.h"
#include "cli/command.h"
#include "experiment/run_state.h"

#include <stdio.h>

static const SmUsage usage = {
    .arguments = "-o DIR",
    .summary = "Shows the state of a sweep's runs.",
    .details = "Example:\n  spanmix sweep -o runs/ellipsis\n",
};

bool sm_command_sweep(int argc, char **argv, GError **error) {
    g_autofree char *folder = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &folder, "The sweep's folder", "DIR"},
        {0},
    };
    if (!sm_command_parse(&usage, entries, &argc, &argv, error) ||
        !sm_command_require(folder, "-o DIR", error))
        return false;
    g_autoptr(SmManifest) manifest = sm_manifest_read(folder, error);
    for (size_t i = 0; manifest && i < manifest->n_runs; i++) {
        SmRunState state = sm_run_state(manifest, i);
        g_autofree char *text = sm_run_state_describe(&state);
        sm_log("%s: %s", manifest->runs[i].folder, text);
    }
    return manifest;
}
