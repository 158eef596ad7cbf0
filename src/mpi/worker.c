#include "mpi/worker.h"

#include "mpi/butterfly.h"
#include "mpi/prediction_traffic.h"
#include "resources/placement.h"

#include <math.h>

static void handshake(SmWorker *worker, int wanted_threads) {
    const SmWorld *world = &worker->world;
    SmPlace place = sm_own_place(wanted_threads);
    g_autofree SmPlace *places = g_new0(SmPlace, world->size);
    g_autofree SmBinding *bindings = g_new0(SmBinding, world->size);
    sm_world_gather(world, &place, places, sizeof place);
    if (world->rank == 0)
        sm_placement_choose(places, world->size, bindings);
    sm_world_broadcast(world, bindings, world->size * sizeof *bindings);
    worker->n_threads = bindings[world->rank].n_threads;
    worker->cpus = sm_placement_apply(&place, bindings[world->rank]);
    SmMemoryLimits limits = sm_memory_limits_read("/");
    sm_world_gather(world, &limits, worker->rank_limits, sizeof limits);
}

static SmModel *model_from(const char *description, GError **error) {
    g_autoptr(cJSON) json = cJSON_Parse(description);
    g_autoptr(GPtrArray) heads = g_ptr_array_new();
    const cJSON *name;
    cJSON_ArrayForEach (name, sm_json_get(json, "heads"))
        g_ptr_array_add(heads, name->valuestring);
    g_ptr_array_add(heads, NULL);
    return sm_model_new(sm_json_get(json, "config"), (const char *const *)heads->pdata, error);
}

static bool allocate(SmWorker *worker, SmReplicaOptions *options, GError **error) {
    const SmWorld *world = &worker->world;
    SmPart part = {world->rank, world->size};
    options->partition = sm_butterfly_partition(world->rank, world->size);
    SmModel *model = model_from(worker->description, error);
    return model && (worker->replica = sm_replica_new(model, options, part, error)) &&
           (!options->trains || part.count == 1 ||
            (worker->exchange = sm_exchange_new(world, worker->replica, &worker->cpus, error)));
}

static bool set_up(SmWorker *worker, const SmRankCommand *command, GError **error) {
    if (worker->world.rank != 0)
        worker->description = g_malloc(command->set_up.description_bytes);
    sm_world_broadcast(&worker->world, worker->description, command->set_up.description_bytes);
    g_autoptr(GError) own = NULL;
    SmReplicaOptions options = command->set_up.options;
    options.n_threads = worker->n_threads;
    allocate(worker, &options, &own);
    g_clear_pointer(&worker->description, g_free);
    return sm_world_agree(&worker->world, own, error);
}

/* The spare value carries the requests to stop. */
static void sum_with_stop_flag(void *data, double *values, size_t n) {
    SmWorker *worker = data;
    sm_profile_enter(worker->replica ? &worker->replica->profile : NULL, SM_PHASE_WAIT);
    values[n] = !sm_monitor_check(worker->signals, NULL);
    sm_world_sum(&worker->world, values, n + 1);
    worker->stop_is_requested |= values[n] > 0;
}

static void heartbeat(SmWorker *worker) {
    double stop_flag;
    sum_with_stop_flag(worker, &stop_flag, 0);
}

static void scatter_moments(SmWorker *worker) {
    const SmWorld *world = &worker->world;
    SmMomentRows *rows = sm_optimizer_moment_rows(worker->replica->optimizer);
    sm_world_broadcast(world, &rows->n_words, sizeof rows->n_words);
    sm_world_broadcast(world, rows->words, rows->n_words * sizeof *rows->words);
    for (size_t i = 0; i < SM_N_MOMENTS; i++) {
        float *moment = sm_optimizer_moment(worker->replica->optimizer, i);
        sm_world_broadcast(world, moment, rows->n_words * rows->width * sizeof *moment);
        sm_exchange_move(worker->exchange, moment, SM_ROOT_TO_OWNERS);
    }
}

static void broadcast_state(SmWorker *worker, bool with_moments) {
    const SmWorld *world = &worker->world;
    SmReplica *replica = worker->replica;
    const SmParams *params = &replica->model->params;
    sm_world_broadcast(world, replica->weights, params->size * sizeof(float));
    worker->weights_are_scattered = worker->average_is_scattered = false;
    if (replica->average && with_moments)
        sm_world_broadcast(world, replica->average + params->n_fixed,
                           (params->size - params->n_fixed) * sizeof(float));
    if (with_moments && worker->exchange)
        scatter_moments(worker);
    sm_replica_state_changed(replica, with_moments);
}

static void gather_average(SmWorker *worker) {
    if (worker->exchange && worker->average_is_scattered)
        sm_exchange_move(worker->exchange, worker->replica->average, SM_OWNERS_TO_ALL);
    worker->average_is_scattered = false;
}

static void gather_state(SmWorker *worker, bool with_moments) {
    if (!worker->exchange)
        return;
    gather_average(worker);
    if (worker->weights_are_scattered)
        sm_exchange_move(worker->exchange, worker->replica->weights, SM_OWNERS_TO_ALL);
    worker->weights_are_scattered = false;
    for (size_t i = 0; i < SM_N_MOMENTS && with_moments; i++)
        sm_exchange_move(worker->exchange, sm_optimizer_moment(worker->replica->optimizer, i),
                         SM_OWNERS_TO_ROOT);
}

static void receive_plan(SmWorker *worker, SmPlanSize size) {
    SmPlan *plan = worker->replica->plan;
    sm_plan_resize(plan, size);
    sm_world_broadcast(&worker->world, plan->block, plan->n_bytes);
}

static void begin_passes(void *data, bool sums_gradients) {
    SmWorker *worker = data;
    sm_exchange_begin(worker->exchange, worker->weights_are_scattered, sums_gradients);
    worker->weights_are_scattered = false;
}

static void end_passes(void *worker) {
    sm_exchange_end(((SmWorker *)worker)->exchange);
}

static void await_weights(void *worker, size_t bucket) {
    sm_exchange_await_weights(((SmWorker *)worker)->exchange, bucket);
}

static void gradient_is_final(void *worker, size_t bucket) {
    sm_exchange_gradient_is_final(((SmWorker *)worker)->exchange, bucket);
}

static SmReplicaHooks hooks_of(SmWorker *worker) {
    return (SmReplicaHooks){begin_passes,      end_passes,         await_weights,
                            gradient_is_final, sum_with_stop_flag, worker};
}

static void train_step(SmWorker *worker, const SmRankCommand *command) {
    SmReplicaHooks hooks = hooks_of(worker);
    receive_plan(worker, command->step.size);
    worker->last_step =
        sm_replica_train_step(worker->replica, &command->step.update, command->step.dropout,
                              worker->exchange ? &hooks : NULL);
    if (!isfinite(worker->last_step.gradient_norm))
        return;
    worker->average_is_scattered = worker->replica->average_is_live;
    worker->weights_are_scattered = true;
}

static void predict(SmWorker *worker, SmPlanSize size) {
    SmReplicaHooks hooks = hooks_of(worker);
    sm_prediction_scatter(&worker->world, worker->replica, size);
    gather_average(worker);
    sm_replica_predict(worker->replica, worker->exchange ? &hooks : NULL);
    sm_prediction_gather(&worker->world, worker->replica);
    heartbeat(worker);
}

bool sm_worker_execute(SmWorker *worker, const SmRankCommand *command, GError **error) {
    switch (command->action) {
    case SM_ACTION_HEARTBEAT:
        heartbeat(worker);
        break;
    case SM_ACTION_HANDSHAKE:
        handshake(worker, command->wanted_threads);
        break;
    case SM_ACTION_SET_UP:
        return set_up(worker, command, error);
    case SM_ACTION_TRAIN_STEP:
        train_step(worker, command);
        break;
    case SM_ACTION_PREDICT:
        predict(worker, command->step.size);
        break;
    case SM_ACTION_BROADCAST_STATE:
        broadcast_state(worker, command->with_moments);
        break;
    case SM_ACTION_GATHER_STATE:
        gather_state(worker, command->with_moments);
        break;
    case SM_ACTION_EXIT:
        g_clear_pointer(&worker->exchange, sm_exchange_free);
        g_clear_pointer(&worker->replica, sm_replica_free);
        sm_world_finish(&worker->world);
        break;
    }
    return true;
}
