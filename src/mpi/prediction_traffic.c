#include "mpi/prediction_traffic.h"

/* Between rank 0 and the micro-batch's rank. It does nothing on other ranks. */
static void post(const SmWorld *world, GArray *requests, const SmPlannedMicroBatch *micro_batch,
                 SmDirection of_root, void *bytes, size_t n_bytes) {
    if (world->rank == 0 && micro_batch->rank != 0)
        sm_world_post(requests, of_root, micro_batch->rank, bytes, n_bytes, 1);
    else if (world->rank != 0 && micro_batch->rank == world->rank)
        sm_world_post(requests, of_root == SM_SEND ? SM_RECEIVE : SM_SEND, 0, bytes, n_bytes, 1);
}

void sm_prediction_scatter(const SmWorld *world, SmReplica *replica, SmPlanSize size) {
    SmPlan *plan = replica->plan;
    g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(MPI_Request));
    sm_plan_resize(plan, size);
    sm_world_broadcast(world, plan->micro_batches,
                       size.n_micro_batches * sizeof *plan->micro_batches);
    const SmPlannedMicroBatch *last = &plan->micro_batches[size.n_micro_batches - 1];
    g_byte_array_set_size(replica->requests,
                          (guint)(last->first_request_byte + last->n_request_bytes));
    for (size_t c = 0; c < size.n_micro_batches; c++) {
        const SmPlannedMicroBatch *each = &plan->micro_batches[c];
        post(world, requests, each, SM_SEND, plan->examples + each->first_example,
             each->n_examples * sizeof *plan->examples);
        post(world, requests, each, SM_SEND, plan->tokens + each->first_token,
             each->n_tokens * sizeof *plan->tokens);
        if (each->n_request_bytes)
            post(world, requests, each, SM_SEND, replica->requests->data + each->first_request_byte,
                 each->n_request_bytes);
        if (plan->words)
            post(world, requests, each, SM_SEND, plan->words + each->first_token,
                 each->n_tokens * sizeof *plan->words);
    }
    sm_world_wait(world, (MPI_Request *)requests->data, requests->len, NULL,
                  "the coordinator's windows to get through");
}

void sm_prediction_gather(const SmWorld *world, SmReplica *replica) {
    g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(MPI_Request));
    size_t width = sm_replica_output_width(replica);
    for (size_t c = 0; c < replica->plan->size.n_micro_batches; c++) {
        const SmPlannedMicroBatch *each = &replica->plan->micro_batches[c];
        if (replica->plan->size.wants_states)
            post(world, requests, each, SM_RECEIVE, replica->outputs + width * each->first_token,
                 width * each->n_tokens * sizeof *replica->outputs);
        else
            post(world, requests, each, SM_RECEIVE, replica->decoded + each->first_example,
                 each->n_examples * sizeof *replica->decoded);
    }
    sm_world_wait(world, (MPI_Request *)requests->data, requests->len, NULL,
                  "the other ranks' predictions");
}
