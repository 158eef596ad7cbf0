#include "train/model_selection.h"

#include "eval/documents.h"

static cJSON *rehearse_documents(const SmConfig *config, SmInputs *inputs, size_t stage,
                                 size_t task, GError **error) {
    g_autoptr(GPtrArray) gold = sm_dataset_read_documents(
        sm_inputs_dataset(inputs, stage, task, SM_SPLIT_DEV),
        (size_t)config->tasks[task].eval_limit, sm_inputs_monitor(inputs), error);
    return gold ? sm_score_documents(gold, gold, error) : NULL;
}

/* The metrics depend on what the pairs hold, so they are found by scoring all-zero logits. */
static cJSON *rehearse(const SmConfig *config, SmInputs *inputs, size_t stage, size_t task,
                       GError **error) {
    if (sm_kind_is_document(config->tasks[task].kind))
        return rehearse_documents(config, inputs, stage, task, error);
    SmEvaluation *evaluation = sm_inputs_periodic_evaluation(inputs, stage, task, error);
    if (!evaluation)
        return NULL;
    g_autofree float *logits = g_new0(float, 2 * sm_config_max_length(config));
    size_t n_windows;
    const size_t *windows = sm_evaluation_windows(evaluation, &n_windows);
    for (size_t i = 0; i < n_windows; i++)
        if (!sm_monitor_check(sm_inputs_monitor(inputs), error) ||
            !sm_evaluation_add(evaluation, windows[i], logits, error))
            return NULL;
    return sm_evaluation_scores(evaluation, error);
}

static bool check_metric(const SmConfig *config, SmInputs *inputs, size_t stage, size_t task,
                         const char *metric, GError **error) {
    g_autoptr(cJSON) scores = rehearse(config, inputs, stage, task, error);
    if (!scores)
        return false;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const cJSON *score;
    cJSON_ArrayForEach (score, scores)
        g_ptr_array_add(names, score->string);
    return sm_name_index((const char *const *)names->pdata, names->len, metric, "metric", error) >=
               0 ||
           sm_fail_at(error,
                      "%s: cannot steer by task '%s': ", config->tasks[task].paths[SM_SPLIT_DEV],
                      config->tasks[task].name);
}

bool sm_model_selection_check_metrics(const SmConfig *config, SmInputs *inputs, GError **error) {
    for (size_t s = 0; s < config->n_stages; s++) {
        const SmStage *stage = &config->stages[s];
        const SmKeepBest *best = &stage->keep_best;
        if (best->task >= 0 &&
            !check_metric(config, inputs, s, (size_t)best->task, best->metric, error))
            return false;
        for (size_t t = 0; stage->schedule.signal == SM_SIGNAL_GAP && t < config->n_tasks; t++)
            if (stage->schedule.draws[t] &&
                !check_metric(config, inputs, s, t, config->tasks[t].kind->main_metric, error))
                return false;
    }
    return true;
}

static double dev_score(const cJSON *scores, const SmTask *task, const char *metric) {
    const cJSON *dev = sm_json_get(sm_json_get(scores, task->name), sm_split_names[SM_SPLIT_DEV]);
    return sm_json_get_number(dev, metric);
}

static void update_needs(SmStageProgress *progress, const SmSampler *sampler, const cJSON *scores) {
    const SmSchedule *schedule = &sampler->stage->schedule;
    for (size_t t = 0; t < schedule->n_tasks; t++) {
        const SmTask *task = &sampler->config->tasks[t];
        if (schedule->signal == SM_SIGNAL_GAP && schedule->draws[t]) {
            double gap = schedule->targets[t] - dev_score(scores, task, task->kind->main_metric);
            progress->sampler.needs[t] = gap > 0 ? gap : 0;
        } else if (schedule->signal == SM_SIGNAL_LOSS && progress->loss_counts[t] > 0) {
            progress->sampler.needs[t] = progress->loss_sums[t] / progress->loss_counts[t];
        }
        progress->loss_sums[t] = progress->loss_counts[t] = 0;
    }
}

bool sm_model_selection_take_scores(SmProgress *progress, const SmSampler *sampler,
                                    const cJSON *scores) {
    SmStageProgress *in_stage = &progress->in_stage;
    const SmKeepBest *keep_best = &sampler->stage->keep_best;
    progress->evaluated_step = progress->step;
    if (in_stage->step == 0) /* "eval_at_start" only reports */
        return false;
    update_needs(in_stage, sampler, scores);
    if (keep_best->task < 0)
        return false;
    double score = dev_score(scores, &sampler->config->tasks[keep_best->task], keep_best->metric);
    bool is_best = in_stage->best_step == 0 || score > in_stage->best_score;
    in_stage->evaluations_since_best = is_best ? 0 : in_stage->evaluations_since_best + 1;
    if (is_best) {
        in_stage->best_step = progress->step;
        in_stage->best_score = score;
    }
    return is_best;
}
