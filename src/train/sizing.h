/* What a run would take on some numbers of nodes, and how to ask Slurm for each. */
#pragma once
#include "resources/memory_estimate.h"
#include "train/sampling/inputs.h"

enum { SM_MAX_SIZINGS = 16, SM_MAX_NODES = 1024, SM_MAX_NODE_CPUS = 1024 };

typedef struct {
    size_t n_sizes, node_counts[SM_MAX_SIZINGS]; /* rising */
    size_t cpus_per_node;
    const char *submit, *arguments; /* shell words before and after sbatch's options */
} SmSizing;

/* How many of the ranks a step of so many windows can keep busy. */
size_t sm_sizing_busy_ranks(const SmConfig *config, size_t n_windows, size_t n_ranks);

/* `estimate` is of the ranks that run this, and the workload is theirs. */
bool sm_sizing_describe(GString *text, const SmSizing *sizing, const SmInputs *inputs,
                        const SmMemoryEstimate *estimate, const SmWorkload *workload,
                        GError **error);
