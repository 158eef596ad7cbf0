#include "base/stop.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_bool flagged;
static bool (*stop_probe)(void *data);
static void *stop_probe_data;

static void on_signal(G_GNUC_UNUSED int number) {
    flagged = true;
}

void sm_stop_catch_signals(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);
}

void sm_stop_set_probe(bool (*probe)(void *data), void *data) {
    stop_probe = probe;
    stop_probe_data = data;
}

void sm_stop_request(void) {
    flagged = true;
}

bool sm_stop_is_flagged(void) {
    return flagged;
}

bool sm_stop_check(GError **error) {
    if (!flagged && stop_probe && stop_probe(stop_probe_data))
        flagged = true;
    return !flagged || sm_fail(error, SM_ERROR_STOPPED, "stopped on request");
}
