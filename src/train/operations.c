#include "train/operations.h"

#include "model/heads/document/head.h"
#include "resources/cost.h"

enum { N_SAMPLED_WINDOWS = 2000, N_SAMPLED_STEPS = 20 };

static double count_words(const SmWord *words, int32_t first, int32_t end) {
    double n_words = 0;
    for (int32_t i = first; i < end; i++)
        n_words += words[i].n_tokens > 0;
    return n_words;
}

static double of_words(const SmWindow *window, const SmWord *words, SmCost cost) {
    double question = count_words(words, 1, window->context_start);
    double passage = 1 + count_words(words, window->context_start, window->n_tokens);
    return question * cost.words.per_question_word +
           passage * (cost.words.per_passage_word + passage * cost.words.per_passage_pair);
}

double sm_operations_of_batch(const SmBatch *batch, SmCost cost) {
    double sum = 0;
    for (size_t i = 0; i < batch->n_examples; i++) {
        const SmExample *example = &batch->examples[i];
        sum += batch->words ? of_words(&example->window, batch->words + example->first_token, cost)
                            : 3 * sm_cost_of_example(cost, example);
    }
    return sum;
}

double sm_operations_of_example(const SmModel *model, SmExampleSource source, size_t index,
                                int32_t max_length) {
    SmCost cost = model->encoder->cost;
    if (source.type->read_passage) /* taking each token for a word */
        cost.per_token +=
            sm_document_head_cost(model->document_head, sm_passages_layers(source.self));
    int32_t length = source.type->length(source.self, index);
    return length * sm_cost_of_token(cost, MIN(length, max_length));
}

static double mean_training_window(SmExampleSource source, const SmPool *pool, int32_t max_length,
                                   const SmModel *model) {
    size_t size = sm_pool_pass_size(pool), n = MIN(size, N_SAMPLED_WINDOWS);
    double sum = 0;
    for (size_t i = 0; i < n; i++) {
        size_t window = sm_pool_window(pool, i * size / n, 0);
        sum += sm_operations_of_example(model, source, window, max_length);
    }
    return n ? 3 * sum / (double)n : 0;
}

static double mean_share(const SmSampler *sampler, size_t task) {
    double sum = 0, shares[SM_MAX_TASKS];
    for (int64_t i = 0; i < N_SAMPLED_STEPS; i++) {
        int64_t step = 1 + (2 * i + 1) * sampler->n_steps / N_SAMPLED_STEPS / 2;
        sm_sampler_shares(sampler, &(SmSamplerState){0}, step, shares);
        sum += shares[task];
    }
    return sum / N_SAMPLED_STEPS;
}

double sm_operations_of_training(const SmInputs *inputs, size_t stage, const SmModel *model) {
    const SmSampler *sampler = sm_inputs_sampler(inputs, stage);
    double per_window = 0;
    for (size_t task = 0; sampler->n_steps > 0 && task < sampler->config->n_tasks; task++)
        if (sm_inputs_dataset(inputs, stage, task, SM_SPLIT_TRAIN))
            per_window += mean_share(sampler, task) *
                          mean_training_window(
                              sm_inputs_source(inputs, stage, task, SM_SPLIT_TRAIN),
                              &sampler->pools[task], sampler->stage->windowing.max_length, model);
    return per_window * (double)sampler->n_windows;
}

/* An evaluation with a limit is taken to cover that share of the set. */
static double one_evaluation(const SmInputs *inputs, size_t stage, size_t task, SmSplit split,
                             int64_t limit, const SmModel *model) {
    const SmDataset *dataset = sm_inputs_dataset(inputs, stage, task, split);
    if (!dataset)
        return 0;
    SmExampleSource source = sm_inputs_source(inputs, stage, task, split);
    bool has_passages = source.type->read_passage;
    size_t n = has_passages ? sm_passages_count(source.self) : sm_dataset_n_windows(dataset);
    size_t n_items =
        has_passages ? sm_dataset_n_articles(dataset) : sm_dataset_n_questions(dataset);
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum +=
            sm_operations_of_example(model, source, i, sm_dataset_windowing(dataset)->max_length);
    return limit ? sum * MIN((double)limit / (double)n_items, 1) : sum;
}

double sm_operations_of_evaluating(const SmInputs *inputs, size_t stage, const SmModel *model) {
    const SmSampler *sampler = sm_inputs_sampler(inputs, stage);
    const SmConfig *config = sampler->config;
    bool is_last = stage + 1 == config->n_stages;
    int64_t every = sampler->stage->eval_every;
    int64_t n_periodic = (every ? MAX(sampler->n_steps - is_last, 0) / every : 0) +
                         (stage == 0 && config->eval_at_start);
    double sum = 0;
    for (size_t task = 0; task < config->n_tasks; task++) {
        sum += (double)n_periodic * one_evaluation(inputs, stage, task, SM_SPLIT_DEV,
                                                   config->tasks[task].eval_limit, model);
        for (SmSplit split = SM_SPLIT_DEV; is_last && split < SM_N_SPLITS; split++)
            sum += one_evaluation(inputs, stage, task, split, 0, model);
    }
    return sum;
}

double sm_operations_per_second(const SmCompute *compute) {
    const double step_efficiency = 0.85; /* beside a large product's rate, as --profile shows */
    return step_efficiency * sm_cost_measure_product_rate(compute);
}
