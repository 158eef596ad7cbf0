#include "train/dry_run.h"

#include "base/log.h"
#include "base/table.h"
#include "model/optimizer.h"
#include "train/operations.h"
#include "train/sizing.h"

enum { N_PERIODS = 5, MAX_SIMULATED_STEPS = 20000, MAX_SIMULATED_DRAWS = 1 << 23 };

typedef struct {
    double draws[SM_MAX_TASKS][N_PERIODS], period_draws[N_PERIODS];
} Simulation;

/* Runs the real sampler, on evenly spaced steps where the stage is long. */
static Simulation simulate(const SmSampler *sampler) {
    g_autofree SmDraw *draws = g_new(SmDraw, (size_t)sampler->stage->batch_size);
    int64_t most = MIN(MAX_SIMULATED_STEPS, MAX_SIMULATED_DRAWS / sampler->stage->batch_size);
    int64_t n_steps = sampler->n_steps, stride = 1 + n_steps / most;
    SmSamplerState state = {0};
    Simulation simulation = {0};
    for (int64_t step = 1; step <= n_steps; step += stride) {
        size_t n_draws = sm_sampler_draw(sampler, &state, step, draws);
        int64_t period = (step - 1) * N_PERIODS / n_steps;
        double weight = (double)MIN(stride, n_steps - step + 1);
        for (const SmDraw *draw = draws; draw < draws + n_draws; draw++) {
            simulation.draws[draw->task][period] += weight;
            simulation.period_draws[period] += weight;
        }
    }
    return simulation;
}

static void add_task_row(SmTable *table, const SmSampler *sampler, const Simulation *simulation,
                         size_t task) {
    double n_drawn = 0;
    sm_table_row(table);
    sm_table_text(table, sampler->config->tasks[task].name);
    sm_table_number(table, (double)sampler->pass_sizes[task], 0);
    for (int period = 0; period < N_PERIODS; period++) {
        double n = simulation->draws[task][period];
        n_drawn += n;
        if (simulation->period_draws[period] > 0)
            sm_table_number(table, 100 * n / simulation->period_draws[period], 1);
        else
            sm_table_text(table, "-");
    }
    sm_table_number(table, n_drawn, 0);
    sm_table_number(table, n_drawn / (double)sampler->pass_sizes[task], 2);
}

/* A document task draws passages, and any other windows. */
static const char *name_examples(const SmSampler *sampler) {
    static const char *const names[2][2] = {{"windows", "windows"}, {"passages", "examples"}};
    bool has_passages = false, has_windows = false;
    for (size_t task = 0; task < sampler->config->n_tasks; task++)
        if (sampler->stage->schedule.draws[task])
            *(sm_kind_is_document(sampler->config->tasks[task].kind) ? &has_passages
                                                                     : &has_windows) = true;
    return names[has_passages][has_windows];
}

static void describe_stage(GString *text, const SmSampler *sampler, const Simulation *simulation,
                           size_t index) {
    const SmSchedule *schedule = &sampler->stage->schedule;
    g_autoptr(SmTable) table =
        sm_table_with_header("task", name_examples(sampler), "0-20%", "20-40%", "40-60%", "60-80%",
                             "80-100%", "drawn", "passes");
    for (size_t task = 0; task < schedule->n_tasks; task++)
        if (schedule->draws[task])
            add_task_row(table, sampler, simulation, task);
    g_autofree char *rendered = sm_table_render(table, SM_TABLE_TEXT);
    g_string_append_printf(text,
                           "Stage %zu: %" G_GINT64_FORMAT " steps of %" G_GINT64_FORMAT
                           " %s, %s schedule. Shares in percent, by part of the stage:\n%s%s\n",
                           index + 1, sampler->n_steps, sampler->stage->batch_size,
                           name_examples(sampler), sm_schedule_name(schedule), rendered,
                           schedule->signal == SM_SIGNAL_NONE
                               ? ""
                               : "These are the opening shares; evaluations will change them.\n");
}

static void describe_rank(GString *text, SmFootprint footprint, const char *which) {
    g_autofree char *most = sm_format_bytes(footprint.most);
    g_autofree char *least = sm_format_bytes(footprint.least);
    g_string_append_printf(text, "%s on %s (at least %s)", most, which, least);
}

static void describe_memory(GString *text, const SmMemoryEstimate *estimate,
                            const SmWorkload *workload) {
    const SmParams *params = &estimate->model->params;
    size_t n_arrays =
        1u + SM_N_MOMENTS + workload->may_keep_best + (estimate->options.average_decay > 0);
    g_autofree char *checkpoint =
        sm_format_bytes(n_arrays * (params->size - params->n_fixed) * sizeof(float));
    describe_rank(g_string_append(text, "Expected memory: up to "),
                  sm_memory_estimate_footprint(estimate, workload, 0), "rank 0");
    if (estimate->n_ranks > 1)
        describe_rank(g_string_append(text, " and "),
                      sm_memory_estimate_footprint(estimate, workload, 1), "each other rank");
    g_string_append_printf(text, "; a checkpoint takes %s.\n", checkpoint);
}

void sm_dry_run_describe(GString *text, const SmConfig *config, const SmInputs *inputs,
                         const SmMemoryEstimate *estimate, const SmWorkload *workload) {
    size_t n_ranks = estimate->n_ranks;
    g_autoptr(SmCompute) compute =
        sm_replica_compute_new(&estimate->options, &estimate->model->params, NULL);
    double training = 0, evaluating = 0;
    for (size_t stage = 0; stage < config->n_stages; stage++) {
        const SmSampler *sampler = sm_inputs_sampler(inputs, stage);
        Simulation simulation = simulate(sampler);
        describe_stage(text, sampler, &simulation, stage);
        size_t n_busy = sm_sizing_busy_ranks(config, (size_t)sampler->stage->batch_size, n_ranks);
        training += sm_operations_of_training(inputs, stage, estimate->model) / (double)n_busy;
        evaluating += sm_operations_of_evaluating(inputs, stage, estimate->model) / (double)n_ranks;
    }
    describe_memory(text, estimate, workload);
    if (!compute) /* making the replica has failed alike, and said why */
        return;
    double rank_flops = sm_operations_per_second(compute);
    g_autofree char *training_time = sm_format_duration(training / rank_flops);
    g_autofree char *evaluating_time = sm_format_duration(evaluating / rank_flops);
    g_string_append_printf(text,
                           "Expected time on %zu rank(s) like this one: %s training and %s "
                           "evaluating, at %.0f GFLOP/s each, in %s.\n",
                           n_ranks, training_time, evaluating_time, rank_flops / 1e9,
                           sm_precision_names[compute->precision]);
}
