#include "cli/command.h"

bool sm_command_predict(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error) {
    return sm_fail(error, SM_ERROR_FAILED, "predict is not written yet");
}
