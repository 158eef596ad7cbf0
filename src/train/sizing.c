#include "train/sizing.h"

#include "base/log.h"
#include "base/table.h"
#include "resources/step_time.h"
#include "train/operations.h"
#include "train/step/bin_packing.h"

#include <math.h>

/* A NUMA node seldom has more cores, so a wider rank would reach for far memory. */
enum { NUMA_NODE_CORES = 32, MOST_RANKS_PER_NODE = 32, N_SAMPLED_STEPS = 8, MANY_WINDOWS = 16 };

/* More nodes, or more ranks and their memory, must save this share of the time. */
static const double LEAST_SAVING = 0.1;

/* One of a stage's first steps. */
typedef struct {
    double n_steps; /* that it stands for */
    size_t n_windows;
    double *flops; /* of each window */
    int32_t *lengths;
} SampledStep;

typedef struct {
    const SmConfig *config;
    const SmMemoryEstimate *estimate;
    GArray *steps; /* of SampledStep */
    double evaluating_flops, core_flops;
} Run;

static void clear_step(void *data) {
    SampledStep *step = data;
    g_free(step->flops);
    g_free(step->lengths);
}

static void sample_stage(Run *run, const SmInputs *inputs, size_t stage) {
    const SmSampler *sampler = sm_inputs_sampler(inputs, stage);
    const SmModel *model = run->estimate->model;
    g_autofree SmDraw *draws = g_new(SmDraw, (size_t)sampler->stage->batch_size);
    SmSamplerState state = {0};
    int64_t n_sampled = MIN(sampler->n_steps, N_SAMPLED_STEPS);
    for (int64_t s = 1; s <= n_sampled; s++) {
        size_t n = sm_sampler_draw(sampler, &state, s, draws);
        SampledStep step = {(double)sampler->n_steps / (double)n_sampled, n, g_new(double, n),
                            g_new(int32_t, n)};
        for (size_t i = 0; i < n; i++) {
            SmExampleSource source = sm_inputs_source(inputs, stage, draws[i].task, SM_SPLIT_TRAIN);
            step.lengths[i] = source.type->length(source.self, draws[i].window);
            step.flops[i] = 3 * sm_operations_of_example(model, source, draws[i].window,
                                                         sampler->stage->windowing.max_length);
        }
        g_array_append_val(run->steps, step);
    }
    run->evaluating_flops += sm_operations_of_evaluating(inputs, stage, model);
}

size_t sm_sizing_busy_ranks(const SmConfig *config, size_t n_windows, size_t n_ranks) {
    size_t n_busy = MIN(n_ranks, n_windows), n_fixed = sm_config_fixed_micro_batches(config);
    return n_fixed ? MIN(n_busy, n_fixed) : n_busy;
}

static SmStepShape shape_without_windows(const Run *run) {
    const SmModel *model = run->estimate->model;
    const SmReplicaOptions *options = &run->estimate->options;
    return (SmStepShape){
        .micro_batch_tokens = (double)run->config->chunk_tokens,
        .hidden_size = (double)model->encoder->hidden_size,
        .n_layers = model->params.buckets->len,
        .n_weights = (double)(model->params.size - sm_params_bucket(&model->params, 0).size),
        .gradient_bytes = (double)(options->exact_sums ? sizeof(double)
                                                       : sm_dtype_bytes(options->gradient_dtype)),
        .n_tiles = options->n_tiles};
}

/* With many windows each, any deal is nearly even, and the planner's would take long to find. */
static void deal(const double *costs, size_t n_windows, size_t n_ranks, size_t *ranks) {
    g_assert(n_ranks > 0);
    for (size_t i = 0; i < n_windows; i++)
        ranks[i] = i % n_ranks;
    if (n_windows > MANY_WINDOWS * n_ranks)
        return;
    SmBinPacking *packing = sm_bin_packing_new(n_windows);
    sm_bin_packing_run(packing, costs, n_windows, n_ranks, ranks);
    sm_bin_packing_free(packing);
}

/* Deals a real step's windows to the ranks, since their lengths differ and the slowest counts. */
static SmStepShape shape_of_step(const Run *run, const SampledStep *step, size_t n_ranks) {
    size_t n = step->n_windows;
    g_autofree size_t *ranks = g_new(size_t, n);
    g_autofree SmStepShape *by_rank = g_new0(SmStepShape, n);
    deal(step->flops, n, sm_sizing_busy_ranks(run->config, n, n_ranks), ranks);
    SmStepShape shape = shape_without_windows(run);
    for (size_t i = 0; i < n; i++) {
        shape.flops = fmax(shape.flops, by_rank[ranks[i]].flops += step->flops[i]);
        shape.n_tokens = fmax(shape.n_tokens, by_rank[ranks[i]].n_tokens += step->lengths[i]);
    }
    return shape;
}

static double run_seconds(const Run *run, SmClusterLayout layout) {
    size_t n_ranks = sm_layout_n_ranks(layout);
    double seconds =
        run->evaluating_flops / (run->core_flops * (double)(n_ranks * layout.n_threads));
    for (guint i = 0; i < run->steps->len; i++) {
        const SampledStep *step = &g_array_index(run->steps, SampledStep, i);
        SmStepShape shape = shape_of_step(run, step, n_ranks);
        seconds += step->n_steps * sm_step_seconds(&shape, layout, run->core_flops);
    }
    return seconds;
}

/* The fastest with a rank in each NUMA node, or with wider ranks if a step has too few windows. */
static SmClusterLayout choose_layout(const Run *run, size_t n_nodes, size_t n_cpus) {
    size_t most_ranks =
        sm_sizing_busy_ranks(run->config, sm_config_max_batch(run->config), SIZE_MAX);
    SmClusterLayout best = {n_nodes, 1, n_cpus};
    double best_seconds = run_seconds(run, best);
    for (size_t n = 2; n <= MIN(n_cpus, MOST_RANKS_PER_NODE) && n * n_nodes <= most_ranks; n++) {
        SmClusterLayout layout = {n_nodes, n, n_cpus / n};
        double seconds = n_cpus % n == 0 ? run_seconds(run, layout) : INFINITY;
        if (seconds < (1 - LEAST_SAVING) * best_seconds ||
            (isfinite(seconds) && best.n_threads > NUMA_NODE_CORES)) {
            best = layout;
            best_seconds = seconds;
        }
    }
    return best;
}

/* Of the first node, which holds rank 0 and so the data. */
static size_t node_bytes(const Run *run, SmClusterLayout layout, size_t data_bytes) {
    SmMemoryLimits limits[] = {run->estimate->rank_limits[0], run->estimate->rank_limits[0]};
    SmMemoryEstimate estimate = *run->estimate;
    estimate.n_ranks = sm_layout_n_ranks(layout);
    estimate.rank_limits = limits;
    estimate.options.n_threads = (int)layout.n_threads;
    size_t n_fixed = sm_config_fixed_micro_batches(run->config);
    SmWorkload workload = sm_workload_at_most(run->config, n_fixed ? n_fixed : estimate.n_ranks);
    workload.data_bytes = data_bytes;
    return sm_memory_estimate_footprint(&estimate, &workload, 0).most +
           (layout.ranks_per_node - 1) * sm_memory_estimate_footprint(&estimate, &workload, 1).most;
}

static void add_row(SmTable *table, SmClusterLayout layout, double seconds, double efficiency,
                    size_t n_bytes) {
    g_autofree char *time = sm_format_duration(seconds);
    g_autofree char *memory = sm_format_bytes(n_bytes);
    sm_table_row(table);
    sm_table_number(table, (double)layout.n_nodes, 0);
    sm_table_number(table, (double)layout.ranks_per_node, 0);
    sm_table_number(table, (double)layout.n_threads, 0);
    sm_table_figures(table, "%s", time);
    sm_table_figures(table, "%.0f%%", 100 * efficiency);
    sm_table_figures(table, "%s", memory);
}

static void add_command(GString *text, const SmSizing *sizing, SmClusterLayout layout,
                        size_t n_bytes) {
    g_string_append_printf(text,
                           "  %s --nodes=%zu --ntasks-per-node=%zu --cpus-per-task=%zu "
                           "--hint=nomultithread --mem=%zuG %s\n",
                           sizing->submit, layout.n_nodes, layout.ranks_per_node, layout.n_threads,
                           sm_divide_up(n_bytes, (size_t)1 << 30), sizing->arguments);
}

static void add_advice(GString *text, const SmConfig *config, size_t n_useful_nodes) {
    g_string_append_printf(
        text, "More than %zu node(s) will not help: %s.\n", n_useful_nodes,
        config->reproducible
            ? "\"reproducible_chunks\" bounds the ranks, and \"reproducible_tiles\" their threads"
            : "a step is too small for them, unless you raise \"batch_size\"");
}

bool sm_sizing_describe(GString *text, const SmSizing *sizing, const SmInputs *inputs,
                        const SmMemoryEstimate *estimate, const SmWorkload *workload,
                        GError **error) {
    SmReplicaOptions one_thread = estimate->options;
    one_thread.n_threads = 1;
    one_thread.n_tiles = 0;
    g_autoptr(SmCompute) compute =
        sm_replica_compute_new(&one_thread, &estimate->model->params, error);
    if (!compute)
        return false;
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(SampledStep));
    g_array_set_clear_func(steps, clear_step);
    Run run = {sm_inputs_sampler(inputs, 0)->config, estimate, steps,
               .core_flops = sm_operations_per_second(compute)};
    for (size_t stage = 0; stage < run.config->n_stages; stage++)
        sample_stage(&run, inputs, stage);
    g_autoptr(SmTable) table = sm_table_with_header("nodes", "ranks a node", "threads a rank",
                                                    "time", "efficiency", "memory a node");
    g_autoptr(GString) commands = g_string_new(NULL);
    double core_seconds = run_seconds(&run, (SmClusterLayout){1, 1, 1}), useful_seconds = INFINITY;
    size_t n_useful_nodes = 0;
    for (size_t i = 0; i < sizing->n_sizes; i++) {
        size_t n_nodes = sizing->node_counts[i];
        SmClusterLayout layout = choose_layout(&run, n_nodes, sizing->cpus_per_node);
        double seconds = run_seconds(&run, layout);
        double cpu_seconds = seconds * (double)(n_nodes * sizing->cpus_per_node);
        size_t n_bytes = node_bytes(&run, layout, workload->data_bytes);
        add_row(table, layout, seconds, seconds > 0 ? core_seconds / cpu_seconds : 0, n_bytes);
        add_command(commands, sizing, layout, n_bytes);
        if (seconds < (1 - LEAST_SAVING) * useful_seconds) {
            useful_seconds = seconds;
            n_useful_nodes = n_nodes;
        }
    }
    g_autofree char *rendered = sm_table_render(table, SM_TABLE_TEXT);
    g_string_append_printf(text,
                           "\nAn estimate for nodes of %zu cores like this one, at %.0f GFLOP/s "
                           "each in %s, and a network of %.0f Gbit/s:\n%s",
                           sizing->cpus_per_node, run.core_flops / 1e9,
                           sm_precision_names[compute->precision], SM_NETWORK_RATE * 8 / 1e9,
                           rendered);
    if (n_useful_nodes < sizing->node_counts[sizing->n_sizes - 1])
        add_advice(text, run.config, n_useful_nodes);
    g_string_append_printf(text, "\nThese pass each row's options to sbatch:\n%s", commands->str);
    return true;
}
