#include "train/budget.h"

#include "base/log.h"

/* The parts of a flat array, in bytes. */
typedef struct {
    size_t all;
    size_t table;  /* of words, if it is trained; a step touches only the rows that it uses */
    size_t layers; /* the rest that is trained */
    size_t row, largest_layer;
} Flat;

static Flat flat_of(const SmParams *params) {
    size_t table = sm_params_slice(params, 0).size, largest = 0;
    for (size_t slice = 1; slice < params->slices->len; slice++)
        largest = MAX(largest, sm_params_slice(params, slice).size);
    return (Flat){.all = params->size * sizeof(float),
                  .table = (table - params->n_fixed) * sizeof(float),
                  .layers = (params->size - table) * sizeof(float),
                  .row = sm_params_tensor(params, 0)->width * sizeof(float),
                  .largest_layer = largest * sizeof(float)};
}

/* Exact sums are doubles, beside the gradients. */
static size_t n_gradient_arrays(const SmBudget *budget) {
    return budget->options.exact_sums ? 3 : 1;
}

/* Rank 0 gathers all moments for a checkpoint. */
static size_t layer_moments(const SmBudget *budget, Flat flat, size_t rank) {
    return SM_N_MOMENTS * flat.layers / (rank == 0 ? 1 : budget->n_ranks);
}

static size_t least_of(const SmBudget *budget, const SmWorkload *workload, Flat flat, size_t rank) {
    size_t n_bytes = flat.all;
    if (workload->takes_steps || workload->loads_moments)
        n_bytes += layer_moments(budget, flat, rank) +
                   (budget->options.average_decay > 0 ? flat.layers : 0);
    if (workload->loads_moments)
        n_bytes += SM_N_MOMENTS * flat.table;
    if (workload->takes_steps)
        n_bytes += n_gradient_arrays(budget) * flat.layers;
    if (workload->keeps_best && rank == 0)
        n_bytes += flat.table + flat.layers;
    /* DrQA and QANet touch a row for each word, and a chunk may have far fewer words than tokens.
     */
    if (workload->chunk_tokens && workload->chunk_tokens[rank] > 0 &&
        !sm_encoder_reads_words(budget->encoder->type))
        n_bytes += sm_encoder_activation_bytes(budget->encoder, workload->chunk_tokens[rank]);
    return n_bytes;
}

static size_t most_of(const SmBudget *budget, const SmWorkload *workload, Flat flat, size_t rank) {
    size_t n_bytes = budget->allowances[rank].n_resident + flat.all;
    if (workload->max_step_tokens == 0)
        return n_bytes;
    size_t rows = MIN(flat.table, workload->max_step_tokens * flat.row);
    size_t incoming = budget->n_ranks > 1 ? MAX(rows, flat.largest_layer) : 0;
    return n_bytes + n_gradient_arrays(budget) * (rows + flat.layers + incoming) +
           SM_N_MOMENTS * flat.table + layer_moments(budget, flat, rank) +
           (budget->options.average_decay > 0 ? flat.layers : 0) +
           (workload->may_keep_best && rank == 0 ? flat.table + flat.layers : 0) +
           sm_encoder_activation_bytes(budget->encoder, workload->max_chunk_tokens);
}

static size_t addresses_of(const SmBudget *budget, const SmWorkload *workload, Flat flat,
                           size_t rank) {
    const SmReplicaOptions *options = &budget->options;
    size_t n_flat = 1;
    if (options->trains)
        n_flat += n_gradient_arrays(budget) + SM_N_MOMENTS + (options->average_decay > 0);
    size_t n_bytes = budget->allowances[rank].n_mapped + n_flat * flat.all +
                     sm_encoder_activation_bytes(budget->encoder, options->chunk_tokens) +
                     sm_plan_bytes(options->max_examples, options->max_length) +
                     options->max_examples * options->max_length * 2 * sizeof(float); /* logits */
    if (rank > 0)
        return n_bytes;
    /* Rank 0 maps the weight file, and after that holds the batch and the best weights. */
    size_t per_token =
        sizeof(int32_t) + (sm_encoder_reads_words(budget->encoder->type) ? sizeof(SmWord) : 0);
    size_t later = workload->max_step_tokens * per_token +
                   (workload->may_keep_best ? flat.table + flat.layers : 0);
    size_t file = sm_model_folder_mapped_bytes(budget->model);
    return n_bytes + MAX(file, later);
}

SmFootprint sm_budget_footprint(const SmBudget *budget, const SmWorkload *workload, size_t rank) {
    Flat flat = flat_of(&budget->encoder->params);
    return (SmFootprint){least_of(budget, workload, flat, rank),
                         most_of(budget, workload, flat, rank),
                         addresses_of(budget, workload, flat, rank)};
}

char *sm_format_bytes(size_t n_bytes) {
    return g_format_size_full(n_bytes, G_FORMAT_SIZE_IEC_UNITS);
}

/* What all the ranks that share a pool need of it. */
typedef struct {
    const SmMemoryPool *pool;
    const char *host;
    size_t n_ranks, least, most;
} Demand;

static GArray *list_demands(const SmBudget *budget, const SmFootprint *footprints) {
    GArray *demands = g_array_new(FALSE, FALSE, sizeof(Demand));
    for (size_t rank = 0; rank < budget->n_ranks; rank++) {
        const SmAllowance *allowance = &budget->allowances[rank];
        for (size_t p = 0; p < allowance->n_pools; p++) {
            Demand first = {.pool = &allowance->pools[p], .host = allowance->host};
            guint index = 0;
            while (index < demands->len &&
                   g_array_index(demands, Demand, index).pool->id != first.pool->id)
                index++;
            if (index == demands->len)
                g_array_append_val(demands, first);
            Demand *demand = &g_array_index(demands, Demand, index);
            demand->n_ranks++;
            demand->least += footprints[rank].least;
            demand->most += footprints[rank].most;
        }
    }
    return demands;
}

static char *describe(const Demand *demand, bool trains) {
    g_autofree char *least = sm_format_bytes(demand->least);
    g_autofree char *most = sm_format_bytes(demand->most);
    g_autofree char *allowed = sm_format_bytes(demand->pool->n_bytes);
    return g_strdup_printf(
        "%zu rank(s) on %s need at least %s%s%s, but %s %s; %s%s%s", demand->n_ranks, demand->host,
        least, trains ? " and up to " : "", trains ? most : "",
        demand->pool->is_cgroup ? "the job's cgroup allows" : "the host has", allowed,
        demand->pool->is_cgroup ? "ask for more memory" : "use a larger host",
        demand->n_ranks > 1 ? ", or fewer ranks with more threads" : "",
        trains ? ", or lower \"chunk_tokens\"" : "");
}

/* The pool that falls furthest short, or NULL if none does. */
static const Demand *tightest(const GArray *demands, bool of_most) {
    const Demand *found = NULL;
    double worst = 1;
    for (guint i = 0; i < demands->len; i++) {
        const Demand *demand = &g_array_index(demands, Demand, i);
        double ratio =
            (double)(of_most ? demand->most : demand->least) / (double)demand->pool->n_bytes;
        if (ratio > worst) {
            worst = ratio;
            found = demand;
        }
    }
    return found;
}

static bool check_addresses(const SmAllowance *allowance, size_t rank, size_t n_needed,
                            GError **error) {
    if (n_needed <= allowance->address_limit)
        return true;
    g_autofree char *needed = sm_format_bytes(n_needed);
    g_autofree char *allowed = sm_format_bytes(allowance->address_limit);
    return sm_bad_input(
        error, "rank %zu on %s needs at least %s of address space, but ulimit -v allows %s", rank,
        allowance->host, needed, allowed);
}

static bool check_limits(const SmBudget *budget, const SmWorkload *workload, GError **error) {
    g_autofree SmFootprint *footprints = g_new(SmFootprint, budget->n_ranks);
    for (size_t rank = 0; rank < budget->n_ranks; rank++)
        footprints[rank] = sm_budget_footprint(budget, workload, rank);
    g_autoptr(GArray) demands = list_demands(budget, footprints);
    const Demand *unmet = tightest(demands, false), *doubtful = tightest(demands, true);
    const Demand *worst = unmet ? unmet : doubtful;
    g_autofree char *text = worst ? describe(worst, workload->max_step_tokens > 0) : NULL;
    if (unmet)
        return sm_bad_input(error, "%s", text);
    for (size_t rank = 0; rank < budget->n_ranks; rank++)
        if (!check_addresses(&budget->allowances[rank], rank, footprints[rank].addresses, error))
            return false;
    if (doubtful && workload->takes_steps && workload->chunk_tokens)
        sm_warn("memory may run out: %s", text);
    return true;
}

bool sm_budget_check(const SmBudget *budget, const SmWorkload *workload, GError **error) {
    return check_limits(budget, workload, error) ||
           sm_fail_at(error, "%s: the model does not fit in memory: ", budget->model->path);
}
