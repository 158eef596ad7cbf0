#include "train/step/replica.h"

#include <math.h>
#include <string.h>

enum { BLOCK_FLOATS = 1 << 14 };

/* Linux puts a page near the thread that first touches it, and one thread will read the weights in.
 * So they are first spread over the threads, as the optimiser's work is. */
static void place_weights(const SmReplica *replica) {
    enum { PAGE_FLOATS = 1024 };
#pragma omp parallel for schedule(static) num_threads(replica->compute->n_threads)
    for (size_t i = 0; i < replica->model->params.size; i += PAGE_FLOATS)
        replica->weights[i] = 0;
}

static bool prepare_training(SmReplica *replica, GError **error) {
    const SmModel *model = replica->model;
    size_t size = model->params.size, n_words = model->encoder->vocabulary_size;
    place_weights(replica);
    replica->row_of_word = g_new(int32_t, n_words);
    replica->gradient_rows =
        g_malloc_n(replica->options.max_examples, replica->options.max_length * sizeof(int32_t));
    replica->embedding_rows = (SmEmbeddingRows){0, replica->row_of_word};
    replica->optimizer =
        sm_optimizer_new(&model->params, replica->compute,
                         (SmPart){replica->options.partition, replica->part.count}, error);
    if (!replica->optimizer)
        return false;
    replica->micro_batch_losses = g_new(double, replica->options.max_examples);
    replica->totals = g_new(double, sm_optimizer_n_squares(replica->optimizer) +
                                        replica->options.max_examples + 1);
    return (replica->gradients = sm_array_new(size * sizeof(float), "the gradients", error)) &&
           (replica->options.average_decay == 0 ||
            (replica->average =
                 sm_array_new(size * sizeof(float), "the average weights", error))) &&
           (!replica->options.exact_sums ||
            (replica->exact_sums = sm_array_new(size * sizeof(double), "exact sums", error)));
}

static bool start_compute(SmReplica *replica, GError **error) {
    const SmParams *params = &replica->model->params;
    if (!(replica->compute = sm_replica_compute_new(&replica->options, params, error)))
        return false;
    replica->compute->profile = &replica->profile;
    return sm_packed_weights_new(params, replica->compute, replica->options.trains,
                                 &replica->packed, error);
}

SmReplica *sm_replica_new(SmModel *model, const SmReplicaOptions *options, SmPart part,
                          GError **error) {
    g_autoptr(SmReplica) replica = g_new(SmReplica, 1);
    *replica = (SmReplica){.options = *options,
                           .part = part,
                           .model = model,
                           .requests = g_byte_array_new(),
                           .decoded = g_new(SmDecodedWindow, options->max_examples)};
    size_t weight_bytes = model->params.size * sizeof(float);
    size_t output_bytes = sm_replica_output_floats(options) * sizeof(float);
    bool ok =
        start_compute(replica, error) &&
        (replica->weights = sm_array_new(weight_bytes, "the weights", error)) &&
        (replica->plan = sm_plan_new(options->max_examples, options->max_length, error)) &&
        (replica->outputs = sm_array_new(output_bytes, "the logits", error)) &&
        (replica->workspace = sm_workspace_new(
             model,
             sm_replica_limits(options, replica->compute->precision, options->micro_batch_tokens),
             error)) &&
        (!options->trains || prepare_training(replica, error));
    return ok ? g_steal_pointer(&replica) : NULL;
}

void sm_replica_free(SmReplica *replica) {
    if (!replica)
        return;
    sm_optimizer_free(replica->optimizer);
    sm_packed_weights_free(replica->packed);
    sm_workspace_free(replica->workspace);
    sm_compute_free(replica->compute);
    sm_model_free(replica->model);
    sm_array_free(replica->weights);
    sm_array_free(replica->outputs);
    g_byte_array_unref(replica->requests);
    g_free(replica->decoded);
    sm_array_free(replica->gradients);
    sm_array_free(replica->exact_sums);
    sm_array_free(replica->average);
    g_free(replica->row_of_word);
    g_free(replica->gradient_rows);
    sm_plan_free(replica->plan);
    g_free(replica->micro_batch_losses);
    g_free(replica->totals);
    g_free(replica);
}

void sm_replica_state_changed(SmReplica *replica, bool with_moments) {
    sm_packed_weights_invalidate(replica->packed);
    replica->average_is_live = replica->average && with_moments;
    if (replica->optimizer) /* even a checkpoint that was refused may have written to them */
        sm_optimizer_moments_changed(replica->optimizer);
}

/* One micro-batch's view of the hooks. */
typedef struct {
    SmReplica *replica;
    const SmReplicaHooks *hooks;
    bool is_first, is_last;
    float exact_bound;
} MicroBatchWork;

static void await_weights(void *observer, size_t bucket) {
    const MicroBatchWork *work = observer;
    if (work->hooks)
        work->hooks->await_weights(work->hooks->data, bucket);
}

static void add_to_exact_sums(const MicroBatchWork *work, SmBucket bucket) {
    const SmReplica *replica = work->replica;
    size_t end = bucket.offset + bucket.size;
    sm_profile_enter(replica->compute->profile, SM_PHASE_EXACT_SUM);
#pragma omp parallel for schedule(static) num_threads(replica->compute->n_threads)
    for (size_t i = bucket.offset; i < end; i += BLOCK_FLOATS)
        replica->compute->kernels->add_exact(replica->exact_sums + i, replica->gradients + i,
                                             MIN(end - i, BLOCK_FLOATS), work->exact_bound,
                                             !work->is_first);
}

static void finish_bucket(void *observer, size_t bucket) {
    const MicroBatchWork *work = observer;
    if (work->replica->exact_sums)
        add_to_exact_sums(work, sm_replica_gradient_bucket(work->replica, bucket));
    if (work->is_last && work->hooks)
        work->hooks->gradient_is_final(work->hooks->data, bucket);
}

static SmPass pass_for(MicroBatchWork *work) {
    return (SmPass){.compute = work->replica->compute,
                    .weights = work->replica->weights,
                    .packed = work->replica->packed,
                    .fixed_words = work->replica->weights,

                    .await_weights = await_weights,
                    .gradient_is_final = finish_bucket,
                    .observer = work};
}

static void decode(SmReplica *replica, const SmPlannedMicroBatch *micro_batch,
                   const float *logits) {
    if (micro_batch->n_request_bytes == 0)
        return;
    uint8_t *request = replica->requests->data + micro_batch->first_request_byte;
    for (size_t i = 0, at = micro_batch->first_example; i < micro_batch->n_examples; i++, at++)
        request = sm_decoding_request_serve(
            request, logits + 2 * replica->plan->examples[at].first_token, &replica->decoded[at]);
}

void sm_replica_predict(SmReplica *replica, const SmReplicaHooks *hooks) {
    const SmPlan *plan = replica->plan;
    MicroBatchWork work = {.replica = replica, .hooks = hooks};
    SmPass pass = pass_for(&work);
    pass.weights = sm_replica_model(replica);
    if (hooks)
        hooks->begin_passes(hooks->data, false);
    for (size_t c = 0; c < plan->size.n_micro_batches; c++) {
        SmMicroBatch micro_batch = sm_plan_micro_batch(plan, c, NULL);
        size_t width = sm_replica_output_width(replica);
        size_t n_bytes = width * micro_batch.n_tokens * sizeof(float);
        float *outputs = replica->outputs + width * plan->micro_batches[c].first_token;
        if (plan->micro_batches[c].rank != replica->part.index)
            continue;
        if (plan->size.wants_states)
            memcpy(outputs,
                   sm_model_encode(replica->model, replica->workspace, &pass, &micro_batch),
                   n_bytes);
        else
            sm_model_forward(replica->model, replica->workspace, &pass, &micro_batch, outputs);
        decode(replica, &plan->micro_batches[c], outputs);
    }
    if (hooks)
        hooks->end_passes(hooks->data);
}

/* Numbers the tokens of the whole plan, the same way on every rank. */
static void list_embedding_rows(SmReplica *replica, const SmPlan *plan) {
    size_t vocabulary_size = replica->model->encoder->vocabulary_size, n_words = 0;
    if (replica->model->params.n_fixed)
        return;
    memset(replica->row_of_word, 0xff, vocabulary_size * sizeof *replica->row_of_word);
    for (size_t i = 0; i < plan->size.n_tokens; i++) {
        int32_t word = plan->tokens[i];
        g_assert((size_t)word < vocabulary_size);
        if (replica->row_of_word[word] < 0)
            replica->row_of_word[word] = (int32_t)n_words++;
        replica->gradient_rows[i] = replica->row_of_word[word];
    }
    replica->embedding_rows.n_words = n_words;
}

SmBucket sm_replica_gradient_bucket(const SmReplica *replica, size_t bucket) {
    const SmParams *params = &replica->model->params;
    if (bucket > 0)
        return sm_params_bucket(params, bucket);
    return (SmBucket){0, replica->embedding_rows.n_words * sm_params_tensor(params, 0)->width};
}

static void zero_gradients(SmReplica *replica, size_t index) {
    SmBucket bucket = sm_replica_gradient_bucket(replica, index);
    size_t end = bucket.offset + bucket.size;
#pragma omp parallel for schedule(static) num_threads(replica->compute->n_threads)
    for (size_t i = bucket.offset; i < end; i += BLOCK_FLOATS)
        memset(replica->gradients + i, 0, MIN(end - i, BLOCK_FLOATS) * sizeof(float));
}

static void forward_backward(MicroBatchWork *work, const SmPlan *plan, size_t index, float dropout,
                             double *losses) {
    SmReplica *replica = work->replica;
    SmMicroBatch micro_batch = sm_plan_micro_batch(plan, index, replica->gradient_rows);
    const size_t *slots = plan->slots + plan->micro_batches[index].first_example;
    SmPass pass = pass_for(work);
    pass.gradients = replica->gradients;
    pass.accumulate = !work->is_first && !replica->exact_sums;
    pass.dropout = dropout;
    sm_profile_enter(replica->compute->profile, SM_PHASE_EMBEDDING);
    if (!pass.accumulate)
        zero_gradients(replica, 0);

    sm_model_forward_backward(replica->model, replica->workspace, &pass, &micro_batch,
                              replica->outputs, 1 / (double)plan->size.n_examples,
                              replica->micro_batch_losses);
    for (size_t i = 0; i < micro_batch.n_examples; i++)
        losses[slots[i]] = replica->micro_batch_losses[i];
}

/* Writes losses[slot] for its own windows, and 0 for the others. */
static void run_own_micro_batches(SmReplica *replica, const SmPlan *plan, float dropout,
                                  const SmReplicaHooks *hooks, double *losses) {
    size_t n_left = 0;
    for (size_t c = 0; c < plan->size.n_micro_batches; c++)
        n_left += plan->micro_batches[c].rank == replica->part.index;
    MicroBatchWork work = {.replica = replica,
                           .hooks = hooks,
                           .is_first = true,
                           .is_last = n_left == 0,
                           .exact_bound = SM_EXACT_SUM_BOUND / (float)plan->size.n_micro_batches};
    memset(losses, 0, plan->size.n_examples * sizeof *losses);

    if (n_left == 0) /* there are more ranks than micro-batches */
        for (size_t bucket = replica->model->params.buckets->len; bucket-- > 0;) {
            zero_gradients(replica, bucket);
            finish_bucket(&work, bucket);
        }
    for (size_t c = 0; c < plan->size.n_micro_batches; c++)
        if (plan->micro_batches[c].rank == replica->part.index) {
            work.is_last = --n_left == 0;
            forward_backward(&work, plan, c, dropout, losses);
            work.is_first = false;
        }
}

static void round_exact_sums(SmReplica *replica) {
    sm_profile_enter(replica->compute->profile, SM_PHASE_EXACT_SUM);
    for (size_t s = 0; s < replica->model->params.buckets->len; s++) {
        SmBucket partition =
            s ? sm_optimizer_partition(replica->optimizer, s, replica->options.partition)
              : sm_replica_gradient_bucket(replica, 0);
        float *gradients = replica->gradients + partition.offset;
        const double *sums = replica->exact_sums + partition.offset;
#pragma omp parallel for simd schedule(static) num_threads(replica->compute->n_threads)
        for (size_t i = 0; i < partition.size; i++)
            gradients[i] = (float)sums[i];
    }
}

SmStepResult sm_replica_forward_backward(SmReplica *replica, float dropout,
                                         const SmReplicaHooks *hooks) {
    const SmPlan *plan = replica->plan;
    size_t n_squares = sm_optimizer_n_squares(replica->optimizer);
    double *losses = replica->totals + n_squares;
    list_embedding_rows(replica, plan);
    if (hooks)
        hooks->begin_passes(hooks->data, true);
    run_own_micro_batches(replica, plan, dropout, hooks, losses);
    if (hooks)
        hooks->end_passes(hooks->data);
    if (replica->exact_sums)
        round_exact_sums(replica);

    /* Each total has one rank's value and zeros from the rest, so the sum is exact. */
    sm_optimizer_square(replica->optimizer, replica->gradients, &replica->embedding_rows,
                        replica->totals);
    if (hooks)
        hooks->sum(hooks->data, replica->totals, n_squares + plan->size.n_examples);
    return (SmStepResult){losses, sm_optimizer_norm(replica->optimizer, replica->totals)};
}

static void apply_update(SmReplica *replica, double gradient_norm, const SmUpdate *update) {
    const SmParams *params = &replica->model->params;
    if (replica->average && update->step == 1)
        memcpy(replica->average + params->n_fixed, replica->weights + params->n_fixed,
               (params->size - params->n_fixed) * sizeof(float));
    sm_optimizer_update(replica->optimizer, replica->weights, replica->gradients,
                        &replica->embedding_rows, gradient_norm, update);
    if (replica->average)
        sm_optimizer_average(replica->optimizer, replica->average, replica->weights, update->step,
                             replica->options.average_decay);
    replica->average_is_live = replica->average;
    sm_packed_weights_invalidate(replica->packed);
}

SmStepResult sm_replica_train_step(SmReplica *replica, const SmUpdate *update, float dropout,
                                   const SmReplicaHooks *hooks) {
    SmStepResult result = sm_replica_forward_backward(replica, dropout, hooks);
    if (isfinite(result.gradient_norm))
        apply_update(replica, result.gradient_norm, update);
    return result;
}
