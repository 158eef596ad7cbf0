#include "experiment/cost.h"

#include "base/log.h"
#include "kernels/peak.h"

#include <omp.h>
#include <time.h>

enum { N_SAMPLED_WINDOWS = 2000, N_MOMENTS = 5 };

/* How much of the matrix product's rate a whole run keeps, with its start and checkpoints. */
static const double RUN_EFFICIENCY = 0.75;

static double mean_training_window(const SmDataset *dataset, const SmPool *pool, SmCost cost) {
    size_t size = sm_pool_pass_size(pool), n = MIN(size, N_SAMPLED_WINDOWS);
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        size_t window = sm_pool_window(pool, i * size / n, 0);
        sum += sm_cost_of_window(cost, sm_dataset_window_length(dataset, window));
    }
    return n ? 3 * sum / (double)n : 0;
}

static double cost_of_training(const SmInputs *inputs, size_t stage, size_t task, SmCost cost) {
    const SmSampler *sampler = sm_inputs_sampler(inputs, stage);
    double share = 0, shares[SM_MAX_TASKS];
    for (int64_t moment = 0; moment < N_MOMENTS; moment++) {
        sm_sampler_shares(sampler, &(SmSamplerState){0}, 1 + moment * sampler->n_steps / N_MOMENTS,
                          shares);
        share += shares[task] / N_MOMENTS;
    }
    return share * (double)sampler->n_windows *
           mean_training_window(sm_inputs_dataset(inputs, stage, task, SM_SPLIT_TRAIN),
                                &sampler->pools[task], cost);
}

static double cost_of_questions(const SmDataset *dataset, int64_t limit, SmCost cost) {
    double sum = 0;
    for (size_t i = 0; dataset && i < sm_dataset_n_windows(dataset); i++)
        sum += sm_cost_of_window(cost, sm_dataset_window_length(dataset, i));
    return dataset && limit ? sum * MIN((double)limit / (double)sm_dataset_n_questions(dataset), 1)
                            : sum;
}

double sm_cost_of_run(const SmConfig *config, const SmInputs *inputs, SmCost cost) {
    double flops = 0;
    for (size_t task = 0; task < config->n_tasks; task++) {
        for (size_t stage = 0; stage < config->n_stages; stage++) {
            int64_t every = config->stages[stage].eval_every;
            int64_t n_periodic =
                every ? (sm_inputs_sampler(inputs, stage)->n_steps - 1) / every : 0;
            flops += cost_of_training(inputs, stage, task, cost) +
                     (double)n_periodic *
                         cost_of_questions(sm_inputs_dataset(inputs, stage, task, SM_SPLIT_DEV),
                                           config->tasks[task].eval_limit, cost);
        }
        for (SmSplit split = SM_SPLIT_DEV; split < SM_N_SPLITS; split++)
            flops += cost_of_questions(sm_inputs_dataset(inputs, config->n_stages - 1, task, split),
                                       0, cost);
    }
    return flops;
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* On a busy host, such as a login node, the measurement has its CPU for only part of the time. */
double sm_cost_measure_rate(void) {
    omp_set_num_threads(1);
    double started_at = sm_now(), used_before = thread_seconds();
    double rate = sm_measure_gemm_flops();
    return RUN_EFFICIENCY * rate * (sm_now() - started_at) / (thread_seconds() - used_before);
}
