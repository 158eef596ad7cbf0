#include "train/dispatcher.h"

#include "base/log.h"
#include "infer/session.h"

/* Evaluation packs consecutive windows into micro-batches, the same ones on any number of ranks.
 * Between rounds it can stop, but the ranks also wait there for the slowest. So a small model's
 * round gives each rank more than the least number of micro-batches, up to a few seconds of one
 * core's work. */
enum { EVAL_MICRO_BATCHES_PER_RANK = 2 };
static const double EVAL_FLOPS_PER_RANK = 3e11;

static size_t round_windows(const SmDispatcher *dispatcher) {
    return EVAL_MICRO_BATCHES_PER_RANK * dispatcher->peers->n_ranks * SM_PREDICTION_WINDOWS;
}

static SmReplicaOptions replica_options(const SmDispatcher *dispatcher,
                                        const SmDispatcherOptions *options, const SmModel *model) {
    size_t step_tokens = options->max_batch * MAX(options->max_length, options->max_passage);
    size_t max_examples = MAX(options->max_batch, round_windows(dispatcher));
    size_t round_tokens = EVAL_MICRO_BATCHES_PER_RANK * dispatcher->peers->n_ranks *
                          dispatcher->eval_micro_batch_tokens;
    return (SmReplicaOptions){
        .max_examples = max_examples,
        .max_length = MAX(options->max_length, sm_divide_up(step_tokens, max_examples)),
        .max_state_floats = model->document_head ? round_tokens * model->encoder->hidden_size : 0,
        .micro_batch_tokens =
            MIN(options->micro_batch_tokens, MAX(step_tokens, dispatcher->eval_micro_batch_tokens)),
        .trains = options->max_batch > 0,
        .exact_sums = options->fixed_micro_batches > 0,
        .n_tiles = options->fixed_tiles,
        .precision = options->precision,
        .gradient_dtype = options->gradient_dtype,
        .average_decay = options->average_decay};
}

SmDispatcher *sm_dispatcher_new(const SmDispatcherOptions *options) {
    SmPeers *peers = options->peers;
    SmDispatcher *dispatcher = g_new(SmDispatcher, 1);
    *dispatcher = (SmDispatcher){.peers = peers,
                                 .monitor = options->monitor,
                                 .heads = options->heads,
                                 .eval_micro_batch_tokens =
                                     MIN(options->micro_batch_tokens,
                                         MAX(options->max_length, (size_t)SM_PREDICTION_TOKENS))};
    SmModel *model = sm_model_new(options->model->config, options->heads, NULL);
    SmReplicaOptions each = replica_options(dispatcher, options, model);
    dispatcher->estimate =
        (SmMemoryEstimate){.folder = options->model,
                           .model = model,
                           .options = each,
                           .n_ranks = peers->n_ranks,
                           .plan_bytes = sm_plan_bytes(each.max_examples, each.max_length),
                           .rank_limits = g_new0(SmMemoryLimits, peers->n_ranks)};
    dispatcher->planning = (SmPlannerOptions){.max_examples = each.max_examples,
                                              .n_ranks = peers->n_ranks,
                                              .micro_batch_tokens = options->micro_batch_tokens,
                                              .micro_batch_multiple = options->fixed_micro_batches,
                                              .cost = dispatcher->estimate.model->encoder->cost};
    dispatcher->estimate.options.n_threads =
        peers->handshake(peers, options->threads, dispatcher->estimate.rank_limits);
    sm_memory_estimate_choose_precision(&dispatcher->estimate);
    return dispatcher;
}

static void log_arithmetic(const SmReplica *replica) {
    g_autofree char *code = sm_compute_describe(replica->compute);
    const char *notice = sm_compute_notice(replica->compute, replica->options.precision);
    sm_log("arithmetic: %s", code);
    if (notice)
        sm_log("%s", notice);
}

bool sm_dispatcher_allocate(SmDispatcher *dispatcher, const SmWorkload *workload, GError **error) {
    const SmMemoryEstimate *estimate = &dispatcher->estimate;
    SmPeers *peers = dispatcher->peers;
    if (!sm_memory_estimate_check(estimate, workload, error) ||
        !(dispatcher->replica = peers->set_up(peers, estimate->folder->config, dispatcher->heads,
                                              &estimate->options, error)))
        return false;
    log_arithmetic(dispatcher->replica);
    sm_memory_estimate_warn(estimate, workload);
    dispatcher->planner = sm_planner_new(&dispatcher->planning);
    dispatcher->round = sm_batch_new(round_windows(dispatcher), estimate->options.max_length);
    if (sm_encoder_reads_words(estimate->model->encoder->type))
        sm_batch_read_words(dispatcher->round, estimate->folder->lexicon);
    dispatcher->micro_batch_of = g_new(size_t, round_windows(dispatcher));
    return true;
}

void sm_dispatcher_free(SmDispatcher *dispatcher) {
    if (!dispatcher)
        return;
    sm_model_free(dispatcher->estimate.model);
    g_free(dispatcher->estimate.rank_limits);
    sm_planner_free(dispatcher->planner);
    sm_batch_free(dispatcher->round);
    g_free(dispatcher->micro_batch_of);
    g_free(dispatcher);
}

static void note_duration(SmDispatcher *dispatcher, double started_at) {
    double seconds = sm_now() - started_at;
    dispatcher->longest_seconds = MAX(dispatcher->longest_seconds, seconds);
}

SmStepResult sm_dispatcher_train(SmDispatcher *dispatcher, const SmBatch *batch,
                                 const SmUpdate *update, float dropout) {
    double started_at = sm_now();
    sm_planner_balance(dispatcher->planner, batch, dispatcher->replica->plan);
    SmStepResult result = dispatcher->peers->train_step(dispatcher->peers, update, dropout);
    note_duration(dispatcher, started_at);
    return result;
}

/* A round grows by a micro-batch for every rank, while it has room for the fullest ones. States
 * are far larger than logits, so their rounds do not grow. */
static bool round_is_full(const SmDispatcher *dispatcher, size_t n_micro_batches, bool of_states) {
    size_t n_ranks = dispatcher->peers->n_ranks, n_each = n_micro_batches / n_ranks;
    if (n_micro_batches % n_ranks != 0 || n_each < EVAL_MICRO_BATCHES_PER_RANK)
        return false;
    double micro_batch_flops = dispatcher->replica->model->encoder->cost.per_token *
                               (double)dispatcher->eval_micro_batch_tokens;
    return of_states || (double)(n_each + 1) * micro_batch_flops > EVAL_FLOPS_PER_RANK ||
           dispatcher->round->n_examples >
               (EVAL_MICRO_BATCHES_PER_RANK - 1) * n_ranks * SM_PREDICTION_WINDOWS;
}

static size_t window_at(const SmForwardJob *job, size_t position) {
    return job->windows ? job->windows[position] : position;
}

/* Reads as many of the windows from `first` on as make a round. */
static bool read_round(SmDispatcher *dispatcher, const SmForwardJob *job, size_t first,
                       GError **error) {
    size_t micro_batch = 0, micro_batch_tokens = 0, micro_batch_windows = 0;
    sm_batch_clear(dispatcher->round);
    for (size_t i = first; i < job->n_windows; i++) {
        size_t length = (size_t)job->source.type->length(job->source.self, window_at(job, i));
        if (micro_batch_tokens + length > dispatcher->eval_micro_batch_tokens ||
            micro_batch_windows == SM_PREDICTION_WINDOWS) {
            if (round_is_full(dispatcher, ++micro_batch, job->head == SM_NO_HEAD))
                break;
            micro_batch_tokens = micro_batch_windows = 0;
        }
        SmExample *example = sm_batch_add(dispatcher->round, job->source, window_at(job, i), error);
        if (!example)
            return false;
        example->head = job->head;
        dispatcher->micro_batch_of[i - first] = micro_batch;
        micro_batch_tokens += length;
        micro_batch_windows++;
    }
    return true;
}

/* The plan has the round's windows in their order. */
static bool request_decoding(SmReplica *replica, const SmForwardJob *job, size_t first,
                             GError **error) {
    GByteArray *requests = g_byte_array_set_size(replica->requests, 0);
    for (size_t c = 0; job->evaluation && c < replica->plan->size.n_micro_batches; c++) {
        SmPlannedMicroBatch *micro_batch = &replica->plan->micro_batches[c];
        micro_batch->first_request_byte = requests->len;
        for (size_t i = 0; i < micro_batch->n_examples; i++)
            if (!sm_evaluation_request(job->evaluation, window_at(job, first++), requests, error))
                return false;
        micro_batch->n_request_bytes = requests->len - micro_batch->first_request_byte;
    }
    return true;
}

bool sm_dispatcher_forward(SmDispatcher *dispatcher, const SmForwardJob *job, GError **error) {
    const SmBatch *round = dispatcher->round;
    SmReplica *replica = dispatcher->replica;
    for (size_t done = 0; done < job->n_windows; done += round->n_examples) {
        if (!sm_monitor_check(dispatcher->monitor, error) ||
            !read_round(dispatcher, job, done, error))
            return false;
        sm_progress((double)done / (double)job->n_windows, "%s: %zu of %zu windows", job->label,
                    done, job->n_windows);
        sm_planner_keep_order(dispatcher->planner, round, dispatcher->micro_batch_of,
                              replica->plan);
        replica->plan->size.wants_states = job->head == SM_NO_HEAD;
        double started_at = sm_now();
        if (!request_decoding(replica, job, done, error))
            return false;
        dispatcher->peers->predict(dispatcher->peers);
        for (size_t i = 0; i < round->n_examples; i++) {
            size_t at = sm_replica_output_width(replica) * round->examples[i].first_token;
            const void *output =
                job->evaluation ? (const void *)&replica->decoded[i] : replica->outputs + at;
            if (!job->take(job->data, window_at(job, done + i), output, error))
                return false;
        }
        note_duration(dispatcher, started_at);
    }
    sm_progress_clear();
    return true;
}

typedef struct {
    SmDataset *dataset;
    SmEvaluation *evaluation;
    const char *label;
} Answering;

/* The last update of a run may ruin the weights, and no later loss would show it. */
static bool take_spans(void *data, size_t window, const void *output, GError **error) {
    const SmDecodedWindow *decoded = output;
    const Answering *answering = data;
    if (decoded->logits_are_finite) {
        sm_evaluation_merge(answering->evaluation, decoded);
        return true;
    }
    g_autofree char *id = sm_dataset_question_id(answering->dataset, window, error);
    return id && sm_fail(error, SM_ERROR_FAILED,
                         "%s: the logits are not finite for '%s', so the model has diverged",
                         answering->label, id);
}

bool sm_dispatcher_evaluate(SmDispatcher *dispatcher, SmDataset *dataset, int32_t head,
                            SmEvaluation *evaluation, const char *label, GError **error) {
    SmForwardJob job = {.source = sm_dataset_source(dataset),
                        .head = head,
                        .evaluation = evaluation,
                        .take = take_spans,
                        .data = &(Answering){dataset, evaluation, label},
                        .label = label};
    job.windows = sm_evaluation_windows(evaluation, &job.n_windows);
    return sm_dispatcher_forward(dispatcher, &job, error);
}
