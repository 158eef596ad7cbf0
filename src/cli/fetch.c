#include "cli/command.h"
#include "data/hub.h"

#include <stdio.h>

static const SmUsage usage = {
    .arguments = "MODEL_ID",
    .summary = "Downloads a pretrained model, and prints its folder.",
    .details = "Example:\n"
               "  spanmix fetch google-bert/bert-base-uncased",
    .min_arguments = 1,
    .max_arguments = 1,
};

bool sm_command_fetch(int argc, char **argv, GError **error) {
    const GOptionEntry options[] = {{0}};
    if (!sm_command_parse(&usage, options, &argc, &argv, error))
        return false;
    g_autofree char *folder = sm_hub_resolve(argv[1], error);
    if (folder)
        puts(folder);
    return folder;
}
