#include "train/sampling/inputs.h"

#include "base/log.h"
#include "data/overlap.h"
#include "eval/documents.h"

#include <string.h>

typedef struct {
    SmDataset *datasets[SM_MAX_TASKS][SM_N_SPLITS]; /* borrowed from `opened` */
    SmSampler *sampler;
} StageInputs;

struct SmInputs {
    const SmConfig *config;
    const SmModelFolder *model;
    const SmMonitor *monitor;
    GPtrArray *opened;
    GHashTable *passages; /* a document task's dataset -> its SmPassages */
    StageInputs *stages;
    char *context_rules[SM_MAX_TASKS];
    struct {
        size_t stage;
        SmEvaluation *evaluation;
    } periodic[SM_MAX_TASKS];
};

static bool is_used(const SmConfig *config, size_t stage, size_t task, SmSplit split) {
    if (!config->tasks[task].paths[split])
        return false;
    if (split == SM_SPLIT_TRAIN)
        return config->stages[stage].schedule.draws[task];
    return split == SM_SPLIT_DEV || stage + 1 == config->n_stages;
}

static SmPassages *passages_of(const SmInputs *inputs, const SmDataset *dataset) {
    return dataset ? g_hash_table_lookup(inputs->passages, dataset) : NULL;
}

static bool open_passages(SmInputs *inputs, const SmStage *stage, SmDataset *dataset,
                          const char *path, GError **error) {
    SmPassages *passages = sm_passages_new(dataset, inputs->model->tokenizer,
                                           (int32_t)stage->passage_tokens, inputs->monitor, error);
    if (!passages)
        return sm_fail_at(error, "%s: ", path);
    g_hash_table_insert(inputs->passages, dataset, passages);
    return (sm_passages_count(passages) > 0 && sm_passages_layers(passages)) ||
           sm_bad_input(error, "%s: there is no annotated text", path);
}

static bool cut_alike(const SmStage *a, const SmStage *b, const SmTask *task) {
    return memcmp(&a->windowing, &b->windowing, sizeof a->windowing) == 0 &&
           (!sm_kind_is_document(task->kind) || a->passage_tokens == b->passage_tokens);
}

static SmDataset *open_for_stage(SmInputs *inputs, const char *shard_root, size_t stage,
                                 size_t index, SmSplit split, GError **error) {
    const SmTask *task = &inputs->config->tasks[index];
    const SmStage *stages = inputs->config->stages;
    for (size_t s = 0; s < stage; s++)
        if (inputs->stages[s].datasets[index][split] && cut_alike(&stages[s], &stages[stage], task))
            return inputs->stages[s].datasets[index][split];

    g_autofree char *name = g_strconcat(task->name, ".", sm_split_names[split], NULL);
    g_autofree char *folder = g_build_filename(shard_root, name, NULL);
    SmDataset *dataset = sm_dataset_open(task->paths[split], folder, inputs->model->tokenizer,
                                         &stages[stage].windowing, inputs->monitor, error);
    if (!dataset)
        return NULL;
    g_ptr_array_add(inputs->opened, dataset);
    const SmKind *kind = sm_dataset_kind(dataset);
    if (sm_kind_is_document(task->kind))
        return open_passages(inputs, &stages[stage], dataset, task->paths[split], error) ? dataset
                                                                                         : NULL;
    if (sm_kind_is_document(kind)) {
        sm_bad_input(error, "%s holds documents, so task '%s' needs the kind \"document\"",
                     task->paths[split], task->name);
        return NULL;
    }
    if (split != SM_SPLIT_TRAIN && sm_dataset_n_questions(dataset) == 0) {
        sm_bad_input(error, "%s: there are no questions to evaluate on", task->paths[split]);
        return NULL;
    }
    if (kind && kind != task->kind)
        sm_warn("%s holds %s pairs, but task '%s' has kind %s", task->paths[split], kind->name,
                task->name, task->kind->name);
    return dataset;
}

/* The first article with questions speaks for all. */
static bool read_context_rule(SmDataset *dataset, char **rule, GError **error) {
    for (size_t i = 0; i < sm_dataset_n_articles(dataset); i++) {
        if (sm_dataset_article_range(dataset, i).n_questions == 0)
            continue;
        g_autoptr(SmArticle) article = sm_dataset_read_article(dataset, i, error);
        *rule = article ? g_steal_pointer(&article->context_rule) : NULL;
        return article;
    }
    return true;
}

static bool open_stage(SmInputs *inputs, const char *shard_root, size_t index, GError **error) {
    const SmConfig *config = inputs->config;
    StageInputs *stage = &inputs->stages[index];
    for (size_t t = 0; t < config->n_tasks; t++)
        for (SmSplit split = 0; split < SM_N_SPLITS; split++)
            if (is_used(config, index, t, split) &&
                (!sm_monitor_check(inputs->monitor, error) ||
                 !(stage->datasets[t][split] =
                       open_for_stage(inputs, shard_root, index, t, split, error))))
                return false;
    for (size_t t = 0; t < config->n_tasks; t++) {
        SmDataset *training = stage->datasets[t][SM_SPLIT_TRAIN];
        if (training && !inputs->context_rules[t] &&
            !read_context_rule(training, &inputs->context_rules[t], error))
            return false;
    }
    SmPool pools[SM_MAX_TASKS] = {0};
    for (size_t t = 0; t < config->n_tasks; t++) {
        const SmDataset *training = stage->datasets[t][SM_SPLIT_TRAIN];
        if (passages_of(inputs, training))
            sm_pool_init_passages(&pools[t], sm_passages_count(passages_of(inputs, training)));
        else if (training)
            sm_pool_init(&pools[t], training, &config->stages[index]);
    }
    stage->sampler = sm_sampler_new(config, index, pools, error);
    return stage->sampler;
}

SmInputs *sm_inputs_open(const SmConfig *config, const SmModelFolder *model, const char *shard_root,
                         const SmMonitor *monitor, GError **error) {
    g_autoptr(SmInputs) inputs = g_new(SmInputs, 1);
    *inputs = (SmInputs){
        .config = config,
        .model = model,
        .monitor = monitor,
        .opened = g_ptr_array_new_with_free_func((GDestroyNotify)sm_dataset_free),
        .passages = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)sm_passages_free),
        .stages = g_new0(StageInputs, config->n_stages)};
    for (size_t stage = 0; stage < config->n_stages; stage++)
        if (!open_stage(inputs, shard_root, stage, error))
            return NULL;
    return g_steal_pointer(&inputs);
}

void sm_inputs_free(SmInputs *inputs) {
    if (!inputs)
        return;
    for (size_t stage = 0; stage < inputs->config->n_stages; stage++)
        sm_sampler_free(inputs->stages[stage].sampler);
    for (size_t task = 0; task < inputs->config->n_tasks; task++) {
        sm_evaluation_free(inputs->periodic[task].evaluation);
        g_free(inputs->context_rules[task]);
    }
    g_hash_table_unref(inputs->passages);
    g_ptr_array_unref(inputs->opened);
    g_free(inputs->stages);
    g_free(inputs);
}

SmDataset *sm_inputs_dataset(const SmInputs *inputs, size_t stage, size_t task, SmSplit split) {
    return inputs->stages[stage].datasets[task][split];
}

SmExampleSource sm_inputs_source(const SmInputs *inputs, size_t stage, size_t task, SmSplit split) {
    SmDataset *dataset = sm_inputs_dataset(inputs, stage, task, split);
    SmPassages *passages = passages_of(inputs, dataset);
    return passages ? sm_passages_source(passages) : sm_dataset_source(dataset);
}

char *sm_inputs_name_draw(const SmInputs *inputs, size_t stage, SmDraw draw, GError **error) {
    SmDataset *dataset = sm_inputs_dataset(inputs, stage, draw.task, SM_SPLIT_TRAIN);
    SmPassages *passages = passages_of(inputs, dataset);
    return passages ? sm_passages_title(passages, draw.window, error)
                    : sm_dataset_question_id(dataset, draw.window, error);
}

const SmMonitor *sm_inputs_monitor(const SmInputs *inputs) {
    return inputs->monitor;
}

const SmSampler *sm_inputs_sampler(const SmInputs *inputs, size_t stage) {
    return inputs->stages[stage].sampler;
}

SmBatch *sm_inputs_new_batch(const SmInputs *inputs) {
    const SmConfig *config = inputs->config;
    SmBatch *batch = sm_batch_new(sm_config_max_batch(config), sm_config_max_example(config));
    if (config->training->reads_words)
        sm_batch_read_words(batch, inputs->model->lexicon);
    if (config->max_passage)
        sm_batch_take_passages(batch);
    return batch;
}

bool sm_inputs_read_batch(const SmInputs *inputs, size_t stage, const SmDraw *draws, size_t n_draws,
                          SmBatch *batch, GError **error) {
    sm_batch_clear(batch);
    for (size_t i = 0; i < n_draws; i++) {
        SmExampleSource source = sm_inputs_source(inputs, stage, draws[i].task, SM_SPLIT_TRAIN);
        SmExample *example = sm_batch_add(batch, source, draws[i].window, error);
        if (!example)
            return false;
        *(example->passage.n_segments ? &example->passage.task : &example->head) =
            sm_config_head_of(inputs->config, draws[i].task);
        example->dropout_key = draws[i].dropout_key;
        if (inputs->config->stages[stage].gold_spans == SM_GOLD_FIRST)
            example->window.n_gold = example->window.has_first_answer;
    }
    return true;
}

static SmEvaluation *evaluation_of(const SmInputs *inputs, size_t stage, size_t task, SmSplit split,
                                   size_t limit, GError **error) {
    const SmConfig *config = inputs->config;
    SmEvaluationOptions options = {.kind = config->tasks[task].kind,
                                   .max_answer = (int32_t)config->stages[stage].max_answer,
                                   .limit = limit};
    return sm_evaluation_new(sm_inputs_dataset(inputs, stage, task, split), &options,
                             inputs->monitor, error);
}

SmEvaluation *sm_inputs_periodic_evaluation(SmInputs *inputs, size_t stage, size_t task,
                                            GError **error) {
    SmEvaluation **kept = &inputs->periodic[task].evaluation;
    if (*kept && inputs->periodic[task].stage == stage)
        return *kept;
    sm_evaluation_free(*kept);
    inputs->periodic[task].stage = stage;
    *kept = evaluation_of(inputs, stage, task, SM_SPLIT_DEV,
                          (size_t)inputs->config->tasks[task].eval_limit, error);
    return *kept;
}

SmEvaluation *sm_inputs_final_evaluation(const SmInputs *inputs, size_t task, SmSplit split,
                                         GError **error) {
    return evaluation_of(inputs, inputs->config->n_stages - 1, task, split, 0, error);
}

SmDataset *sm_inputs_any_dataset(const SmInputs *inputs, size_t task, SmSplit split) {
    for (size_t stage = 0; stage < inputs->config->n_stages; stage++)
        if (inputs->stages[stage].datasets[task][split])
            return inputs->stages[stage].datasets[task][split];
    return NULL;
}

SmLayers sm_inputs_learnt_layers(const SmInputs *inputs, size_t task) {
    const SmPassages *passages =
        passages_of(inputs, sm_inputs_any_dataset(inputs, task, SM_SPLIT_TRAIN));
    const SmLearntTask *before =
        sm_model_metadata_task(&inputs->model->metadata, inputs->config->tasks[task].name);
    return (passages ? sm_passages_layers(passages) : 0) | (before ? before->layers : 0);
}

bool sm_inputs_teach_abstaining(const SmInputs *inputs, size_t task) {
    const SmDataset *training = sm_inputs_any_dataset(inputs, task, SM_SPLIT_TRAIN);
    return training && sm_kind_can_abstain(inputs->config->tasks[task].kind) &&
           sm_dataset_has_impossible(training);
}

const char *sm_inputs_context_rule(const SmInputs *inputs, size_t task) {
    const SmLearntTask *before =
        sm_model_metadata_task(&inputs->model->metadata, inputs->config->tasks[task].name);
    return before && !sm_inputs_any_dataset(inputs, task, SM_SPLIT_TRAIN)
               ? before->context_rule
               : inputs->context_rules[task];
}

const char *sm_inputs_main_metric(const SmInputs *inputs, size_t task) {
    const SmPassages *passages =
        passages_of(inputs, sm_inputs_any_dataset(inputs, task, SM_SPLIT_DEV));
    if (!passages)
        passages = passages_of(inputs, sm_inputs_any_dataset(inputs, task, SM_SPLIT_TEST));
    return passages ? sm_documents_main_metric(sm_passages_layers(passages))
                    : inputs->config->tasks[task].kind->main_metric;
}

cJSON *sm_inputs_digests(const SmInputs *inputs) {
    cJSON *digests = cJSON_CreateObject();
    for (size_t t = 0; t < inputs->config->n_tasks; t++) {
        cJSON *task = cJSON_AddObjectToObject(digests, inputs->config->tasks[t].name);
        for (SmSplit split = 0; split < SM_N_SPLITS; split++) {
            const SmDataset *dataset = sm_inputs_any_dataset(inputs, t, split);
            if (dataset)
                cJSON_AddStringToObject(task, sm_split_names[split], sm_dataset_digest(dataset));
        }
    }
    return digests;
}

void sm_inputs_log_counts(const SmInputs *inputs) {
    const SmConfig *config = inputs->config;
    for (size_t stage = 0; stage < config->n_stages; stage++) {
        const SmSampler *sampler = inputs->stages[stage].sampler;
        sm_log("stage %zu of %zu: %" G_GINT64_FORMAT " steps, %s schedule", stage + 1,
               config->n_stages, sampler->n_steps, sm_schedule_name(&sampler->stage->schedule));
        for (size_t t = 0; t < config->n_tasks; t++) {
            const SmPool *pool = &sampler->pools[t];
            if (pool->with_answer && sm_kind_is_document(config->tasks[t].kind))
                sm_log("  %s: %u passages", config->tasks[t].name, pool->with_answer->len);
            else if (pool->with_answer)
                sm_log("  %s: %u windows with the answer, %zu of %u without it, %zu skipped",
                       config->tasks[t].name, pool->with_answer->len, pool->n_answerless_per_pass,
                       pool->answerless->len, pool->n_unusable);
        }
    }
}

static SmStream stream_of(const SmInputs *inputs, size_t task, SmSplit split) {
    return (SmStream){.dataset = sm_inputs_any_dataset(inputs, task, split),
                      .monitor = inputs->monitor};
}

/* `overlaps` are those of the dev and test sets that there are, by task. */
static void warn_of_overlaps(const SmInputs *inputs, size_t trained, const SmOverlap *overlaps) {
    const SmTask *tasks = inputs->config->tasks;
    for (size_t task = 0; task < inputs->config->n_tasks; task++)
        for (SmSplit split = SM_SPLIT_DEV; split < SM_N_SPLITS; split++) {
            if (sm_inputs_any_dataset(inputs, task, split))
                sm_overlap_warn(overlaps++, tasks[trained].name, tasks[task].name,
                                sm_split_names[split]);
        }
}

bool sm_inputs_warn_of_overlap(const SmInputs *inputs, GError **error) {
    size_t n_tasks = inputs->config->n_tasks;
    g_autoptr(SmOverlapIndex) index = sm_overlap_index_new();
    for (size_t task = 0; task < n_tasks; task++)
        for (SmSplit split = SM_SPLIT_DEV; split < SM_N_SPLITS; split++)
            if (sm_inputs_any_dataset(inputs, task, split) &&
                !sm_overlap_index_add(index, stream_of(inputs, task, split), error))
                return false;
    SmOverlap overlaps[SM_MAX_TASKS * SM_N_SPLITS];
    for (size_t task = 0; task < n_tasks; task++) {
        if (!sm_inputs_any_dataset(inputs, task, SM_SPLIT_TRAIN))
            continue;
        if (!sm_overlap_index_measure(index, stream_of(inputs, task, SM_SPLIT_TRAIN), overlaps,
                                      error))
            return false;
        warn_of_overlaps(inputs, task, overlaps);
    }
    return true;
}
