/* The request to stop early, which long loops outside the trainer poll too. */
#pragma once
#include "base/error.h"

/* From now on SIGUSR1, SIGTERM and SIGINT ask for a stop. A second signal adds nothing, because
 * Slurm often delivers one twice. */
void sm_stop_catch_signals(void);

/* Adds one more source of requests, such as other ranks or a clock. NULL removes it. */
void sm_stop_set_probe(bool (*probe)(void *data), void *data);

void sm_stop_request(void);

/* Whether a signal or sm_stop_request has come. Any thread may ask. */
bool sm_stop_is_flagged(void);

/* Also asks the probe, and fails with SM_ERROR_STOPPED once a stop is due. Main thread only. */
bool sm_stop_check(GError **error);
