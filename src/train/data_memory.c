#include "train/data_memory.h"

/* In bytes, with the allocator's overhead. */
enum {
    INDEX_PER_QUESTION = 64,
    INDEX_PER_WINDOW = 8,
    GOLD_PER_QUESTION = 1024,
    GOLD_PER_TOKEN = 24, /* of a context: its text, offsets and fingerprints */
    CANDIDATES_PER_QUESTION = 20,
    PER_CANDIDATE = 48,
    TEXT_PER_TOKEN = 4,
    DOCUMENT_PER_TOKEN = 256, /* its words, gold and predicted mentions, and segments */
};

static size_t documents_bytes(SmExampleSource source) {
    size_t n_tokens = 0;
    for (size_t i = 0; i < sm_passages_count(source.self); i++)
        n_tokens += (size_t)source.type->length(source.self, i);
    return n_tokens * DOCUMENT_PER_TOKEN;
}

/* Neighbours with contexts of one length are taken to share theirs. */
static size_t questions_bytes(const SmDataset *dataset, size_t max_answer) {
    size_t n_bytes = 0, last_length = 0;
    for (size_t q = 0; q < sm_dataset_n_questions(dataset); q++) {
        size_t length = (size_t)sm_dataset_question_shape(dataset, q).context_length;
        n_bytes +=
            GOLD_PER_QUESTION + (length != last_length) * length * GOLD_PER_TOKEN +
            CANDIDATES_PER_QUESTION * (PER_CANDIDATE + TEXT_PER_TOKEN * MIN(length, max_answer));
        last_length = length;
    }
    return n_bytes;
}

static size_t evaluation_bytes(const SmConfig *config, const SmInputs *inputs, size_t task,
                               SmSplit split) {
    size_t stage = config->n_stages - 1;
    const SmDataset *dataset = sm_inputs_dataset(inputs, stage, task, split);
    if (!dataset)
        return 0;
    return sm_kind_is_document(config->tasks[task].kind)
               ? documents_bytes(sm_inputs_source(inputs, stage, task, split))
               : questions_bytes(dataset, (size_t)config->stages[stage].max_answer);
}

/* Stages with the same windows share an index. */
static size_t index_bytes(const SmConfig *config, const SmInputs *inputs, size_t task,
                          SmSplit split) {
    size_t n_bytes = 0;
    const SmDataset *counted = NULL;
    for (size_t stage = 0; stage < config->n_stages; stage++) {
        const SmDataset *dataset = sm_inputs_dataset(inputs, stage, task, split);
        if (!dataset)
            continue;
        n_bytes += (dataset != counted) * sm_dataset_n_questions(dataset) * INDEX_PER_QUESTION +
                   sm_dataset_n_windows(dataset) * INDEX_PER_WINDOW;
        counted = dataset;
    }
    return n_bytes;
}

static bool evaluates_periodically(const SmConfig *config, const SmInputs *inputs) {
    bool does = config->eval_at_start;
    for (size_t s = 0; s < config->n_stages; s++) {
        const SmStage *stage = &config->stages[s];
        does |= stage->keep_best.task >= 0 ||
                (stage->eval_every && stage->eval_every <= sm_inputs_sampler(inputs, s)->n_steps);
    }
    return does;
}

static double sampled_share(const SmConfig *config, const SmInputs *inputs, size_t task) {
    const SmDataset *dev = sm_inputs_dataset(inputs, 0, task, SM_SPLIT_DEV);
    double limit = (double)config->tasks[task].eval_limit;
    size_t n_questions = dev ? sm_dataset_n_questions(dev) : 0;
    return n_questions == 0 ? 0 : limit > 0 ? MIN(limit / (double)n_questions, 1) : 1;
}

size_t sm_data_memory_bytes(const SmConfig *config, const SmInputs *inputs) {
    size_t kept = 0, largest = 0;
    for (size_t task = 0; task < config->n_tasks; task++) {
        size_t dev = evaluation_bytes(config, inputs, task, SM_SPLIT_DEV);
        largest = MAX(largest, MAX(dev, evaluation_bytes(config, inputs, task, SM_SPLIT_TEST)));
        if (evaluates_periodically(config, inputs))
            kept += (size_t)((double)dev * sampled_share(config, inputs, task));
        for (SmSplit split = 0; split < SM_N_SPLITS; split++)
            kept += index_bytes(config, inputs, task, split);
    }
    return kept + largest;
}
