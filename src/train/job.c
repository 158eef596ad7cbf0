#include "train/job.h"

#include "base/log.h"
#include "base/output.h"
#include "train/dry_run.h"
#include "train/model_selection.h"
#include "train/pitfalls.h"
#include "train/workload.h"

typedef struct {
    const SmTrainOptions *options;
    double started_at;
    SmMonitor monitor;
    bool is_stopping;
    int64_t first_step; /* where this job took over; no step is later before it has */
    SmRun *run;
    SmDispatcher *dispatcher;
} Job;

/* True while there is still time for one more step and a checkpoint, with as much again spare. */
static bool is_late(const Job *job) {
    double budget = job->run->config->time_budget;
    double needed =
        job->run->save_seconds + (job->dispatcher ? job->dispatcher->longest_seconds : 0);
    if (budget == 0 || sm_now() - job->started_at + 2 * needed <= budget)
        return false;
    sm_log("the time budget is nearly spent");
    return true;
}

static bool has_taken_last_step(const Job *job) {
    int64_t step = job->run->state.progress.step;
    return step > job->first_step && step == job->options->stop_after;
}

static bool should_stop(void *data) {
    Job *job = data;
    SmPeers *peers = job->options->peers;
    job->is_stopping = job->is_stopping || peers->heartbeat(peers) ||
                       (job->run && (has_taken_last_step(job) || is_late(job)));
    return job->is_stopping;
}

static SmDispatcher *dispatcher_for(const Job *job) {
    const SmConfig *config = job->run->config;
    return sm_dispatcher_new(&(SmDispatcherOptions){
        .peers = job->options->peers,
        .monitor = &job->monitor,
        .model = job->run->model,
        .heads = sm_config_heads(config),
        .max_batch = sm_config_max_batch(config),
        .max_length = sm_config_max_length(config),
        .max_passage = config->max_passage,
        .micro_batch_tokens = (size_t)config->chunk_tokens,
        .precision = (SmPrecision)config->precision,
        .gradient_dtype = (SmDtype)config->gradient_precision,
        .average_decay = config->weight_averaging,
        .threads = (int)config->threads,
        .fixed_micro_batches = sm_config_fixed_micro_batches(config),
        .fixed_tiles = config->reproducible ? (size_t)config->reproducible_tiles : 0});
}

static bool open_job(Job *job, const SmTrainOptions *options, GError **error) {
    *job = (Job){options, sm_now(), {should_stop, job}, .first_step = INT64_MAX};
    SmConfig *config = sm_config_read(options->config, options->assignments, error);
    if (!config)
        return false;
    options->peers->set_timeout(options->peers, config->timeout); /* before anything slow */
    job->run = sm_run_new(config, &job->monitor, error);
    if (!job->run)
        return false;
    sm_log("model %s, %s", config->model,
           sm_tokenizer_lowercases(job->run->model->tokenizer) ? "lower-cased" : "cased");
    job->dispatcher = dispatcher_for(job);
    return true;
}

static void close_job(Job *job) {
    sm_dispatcher_free(job->dispatcher);
    sm_run_free(job->run);
}

/* What is left to do, by the config alone while `inputs` is NULL. */
static SmWorkload workload_of(const Job *job, const SmInputs *inputs) {
    return sm_workload_of(job->run->config, &job->run->state.progress, inputs,
                          &job->dispatcher->planning);
}

static void warn_of_idle_ranks(const SmConfig *config, size_t n_ranks) {
    size_t n_micro_batches = (size_t)config->reproducible_chunks;
    if (sm_config_max_batch(config) < n_ranks)
        sm_warn("a batch of %zu windows leaves some of the %zu ranks idle",
                sm_config_max_batch(config), n_ranks);
    else if (config->reproducible && n_micro_batches % n_ranks != 0)
        sm_warn("%zu chunks do not divide evenly among %zu ranks; for speed, start runs with "
                "\"reproducible_chunks\" a multiple of the ranks",
                n_micro_batches, n_ranks);
}

static void warn_of_untrained_heads(const SmConfig *config) {
    for (size_t t = 0; config->heads == SM_HEADS_PER_TASK && t < config->n_tasks; t++)
        if (!sm_config_draws(config, t))
            sm_warn("no stage trains the head of task '%s'", config->tasks[t].name);
}

/* Memory is checked twice: before anything slow, and again when the windows' lengths are known. */
static bool start(Job *job, const char *folder, GError **error) {
    if (!sm_run_open_folder(job->run, folder, error))
        return false;
    g_auto(SmWorkload) by_config = workload_of(job, NULL);
    if (!sm_memory_estimate_check(&job->dispatcher->estimate, &by_config, error) ||
        !sm_run_open_inputs(job->run, error))
        return false;
    g_auto(SmWorkload) by_data = workload_of(job, job->run->inputs);
    return sm_dispatcher_allocate(job->dispatcher, &by_data, error) &&
           sm_run_start(job->run, job->dispatcher->replica, error);
}

static bool train(Job *job, const SmTrainOptions *options, GError **error) {
    if (!open_job(job, options, error) || !start(job, options->folder, error))
        return false;
    if (job->run->is_finished) {
        sm_log("%s is already finished", options->folder);
        return true;
    }
    job->first_step = job->run->state.progress.step;
    warn_of_idle_ranks(job->run->config, options->peers->n_ranks);
    warn_of_untrained_heads(job->run->config);
    options->peers->broadcast_state(options->peers, job->run->state.progress.in_stage.step > 0);
    return sm_trainer_run(job->run, job->dispatcher, &options->trainer, error);
}

cJSON *sm_job_train(const SmTrainOptions *options, GError **error) {
    Job job = {0};
    g_autoptr(GError) fault = NULL;
    cJSON *results = train(&job, options, &fault) ? g_steal_pointer(&job.run->state.results) : NULL;
    if (fault && job.run)
        sm_run_give_up(job.run, &fault);
    if (fault && g_error_matches(fault, SM_ERROR, SM_ERROR_STOPPED))
        sm_fail(error, SM_ERROR_STOPPED, "%s; run the same command to go on", fault->message);
    else if (fault)
        g_propagate_error(error, g_steal_pointer(&fault));
    close_job(&job);
    return results;
}

static bool dry_run(Job *job, const char *shard_root, const SmSizing *sizing, GString *text,
                    GError **error) {
    const SmRun *run = job->run;
    const SmMemoryEstimate *estimate = &job->dispatcher->estimate;
    g_autoptr(SmInputs) inputs =
        sm_inputs_open(run->config, run->model, shard_root, &job->monitor, error);
    if (!inputs || !sm_model_selection_check_metrics(run->config, inputs, error) ||
        !sm_inputs_warn_of_overlap(inputs, error))
        return false;
    sm_pitfalls_warn_before(run->config, inputs);
    g_auto(SmWorkload) workload = workload_of(job, inputs);
    bool fits = sizing || sm_dispatcher_allocate(job->dispatcher, &workload, error);
    warn_of_idle_ranks(run->config, estimate->n_ranks);
    sm_dry_run_describe(text, run->config, inputs, estimate, &workload);
    return fits &&
           (!sizing || sm_sizing_describe(text, sizing, inputs, estimate, &workload, error));
}

bool sm_job_dry_run(const SmTrainOptions *options, const SmSizing *sizing, GString *text,
                    GError **error) {
    Job job = {0};
    g_autofree char *shard_root =
        open_job(&job, options, error) ? g_dir_make_tmp("spanmix-XXXXXX", error) : NULL;
    bool ok = shard_root && dry_run(&job, shard_root, sizing, text, error);
    if (shard_root)
        sm_remove_tree(shard_root);
    close_job(&job);
    return ok;
}
