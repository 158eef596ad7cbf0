#include "cli/command.h"

bool sm_command_fetch(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error) {
    return sm_fail(error, SM_ERROR_FAILED, "fetch is not written yet");
}
