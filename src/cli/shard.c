#include "cli/command.h"

bool sm_command_shard(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error) {
    return sm_fail(error, SM_ERROR_FAILED, "shard is not written yet");
}
