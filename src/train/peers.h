/* All the ranks of a job, as rank 0 drives them. src/mpi/coordinator.c makes each call collective;
 * local_peers.c is a process on its own. */
#pragma once
#include "base/monitor.h"
#include "resources/memory_limits.h"
#include "train/step/replica.h"

typedef struct SmPeers SmPeers;
struct SmPeers {
    size_t n_ranks;

    /* How long a rank waits for another before it ends the job. */
    void (*set_timeout)(SmPeers *peers, double seconds);
    /* Keeps idle ranks from timing out. True once any rank was asked to stop. */
    bool (*heartbeat)(SmPeers *peers);
    /* Chooses each rank's threads (see SmPlace), and writes limits[n_ranks]. Returns rank 0's. */
    int (*handshake)(SmPeers *peers, int wanted_threads, SmMemoryLimits *limits);
    /* Gives each rank a replica, or fails on all alike. The peers own rank 0's, which is returned.
     * `config` and `heads` are as for sm_model_new. */
    SmReplica *(*set_up)(SmPeers *peers, const cJSON *config, const char *const *heads,
                         const SmReplicaOptions *options, GError **error);

    /* Both run the plan in rank 0's replica. The second leaves all its decoded windows there, or
     * its states. */
    SmStepResult (*train_step)(SmPeers *peers, const SmUpdate *update, float dropout);
    void (*predict)(SmPeers *peers);

    /* Broadcast after writing to that replica's state, and gather before reading it. */
    void (*broadcast_state)(SmPeers *peers, bool with_moments);
    void (*gather_state)(SmPeers *peers, bool with_moments);

    /* The other ranks exit with the status. Frees the peers. */
    void (*close)(SmPeers *peers, int exit_status);
};

/* Borrows the monitor, which may be NULL. */
SmPeers *sm_local_peers_new(const SmMonitor *signals);
