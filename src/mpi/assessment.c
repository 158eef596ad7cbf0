#include "mpi/assessment.h"

#include "base/log.h"
#include "eval/results.h"
#include "train/steering.h"

#include <stdio.h>
#include <string.h>

/* Adds the set's scores to {task: {split: scores}}. A periodic evaluation has no `predictions`. */
static bool score_set(SmRun *run, SmTeam *team, size_t stage, size_t task, SmSplit split,
                      const char *predictions, cJSON *results, GError **error) {
    const char *name = run->config->tasks[task].name;
    SmDataset *dataset = sm_inputs_dataset(run->inputs, stage, task, split);
    if (!dataset || sm_json_get(sm_json_get(results, name), sm_split_names[split]))
        return true;
    g_autofree char *label = g_strdup_printf("evaluating %s %s", name, sm_split_names[split]);
    g_autoptr(SmEvaluation) evaluation =
        sm_inputs_evaluation(run->inputs, stage, task, split, !predictions, error);
    if (!evaluation ||
        !sm_team_evaluate(team, dataset, sm_config_head_of(run->config, task), evaluation, label,
                          error) ||
        (predictions && !(sm_run_folder_check_owner(run->folder, error) &&
                          sm_evaluation_write_predictions(evaluation, predictions, error))))
        return false;
    cJSON *scores = sm_evaluation_scores(evaluation, error), *splits = sm_json_get(results, name);
    const char *main_metric = run->config->tasks[task].kind->main_metric;
    if (scores && !sm_json_get(scores, main_metric))
        sm_warn("%s gives no %s score; 'spanmix score' on it tells why",
                run->config->tasks[task].paths[split], main_metric);
    return scores && cJSON_AddItemToObject(splits ? splits : cJSON_AddObjectToObject(results, name),
                                           sm_split_names[split], scores);
}

static void log_main_scores(const SmRun *run, const cJSON *scores, bool is_best) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t t = 0; t < run->config->n_tasks; t++) {
        const SmTask *task = &run->config->tasks[t];
        const cJSON *dev = sm_json_get(sm_json_get(scores, task->name), "dev");
        const cJSON *score = sm_json_get(dev, task->kind->main_metric);
        if (score)
            g_string_append_printf(line, "%s %s %s %.1f", line->len ? "," : "", task->name,
                                   score->string, score->valuedouble);
    }
    if (line->len)
        sm_log("dev after step %" G_GINT64_FORMAT ":%s%s", run->state.progress.step, line->str,
               is_best ? " (best so far)" : "");
}

bool sm_assess_periodically(SmRun *run, SmTeam *team, GError **error) {
    SmCheckpoint *state = &run->state;
    size_t stage = (size_t)state->progress.stage;
    int64_t step = state->progress.step;
    g_autoptr(cJSON) scores = cJSON_CreateObject();
    for (size_t task = 0; task < run->config->n_tasks; task++)
        if (!score_set(run, team, stage, task, SM_SPLIT_DEV, NULL, scores, error))
            return false;
    bool is_best =
        sm_steering_take_scores(&state->progress, sm_inputs_sampler(run->inputs, stage), scores);
    if (is_best) {
        sm_team_collect(team, false);
        memcpy(state->best_weights, sm_run_model_weights(run), state->n_weights * sizeof(float));
    }
    log_main_scores(run, scores, is_best);
    if (step == 0 && scores->child) {
        g_autofree char *table = sm_results_render(scores, SM_RESULTS_MAIN, SM_TABLE_MARKDOWN);
        printf("Before training:\n\n%s\n", table);
        fflush(stdout);
    }
    return !scores->child ||
           sm_run_log_evaluation(run->log, step ? "periodic" : "start", step, scores, error);
}

bool sm_assess_finally(SmRun *run, SmTeam *team, GError **error) {
    for (size_t task = 0; task < run->config->n_tasks; task++)
        for (SmSplit split = SM_SPLIT_DEV; split < SM_N_SPLITS; split++) {
            g_autofree char *predictions = sm_run_predictions_path(run, task, split);
            if (!score_set(run, team, run->config->n_stages - 1, task, split, predictions,
                           run->state.results, error))
                return false;
        }
    return true;
}
