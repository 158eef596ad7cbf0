#include "cli/command.h"

bool sm_command_score(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error) {
    return sm_fail(error, SM_ERROR_FAILED, "score is not written yet");
}
