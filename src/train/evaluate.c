#include "train/evaluate.h"

#include "base/log.h"
#include "data/pairs.h"
#include "eval/documents.h"
#include "train/annotate.h"
#include "train/model_selection.h"

#include <string.h>

/* One set of one task, and what to do with its predictions. */
typedef struct {
    const SmRun *run;
    SmDispatcher *dispatcher;
    size_t stage, task;
    SmSplit split;
    const char *path; /* to write them to; NULL for a periodic evaluation */
} Request;

static cJSON *score_questions(const Request *request, const char *label, GError **error) {
    const SmRun *run = request->run;
    g_autoptr(SmEvaluation) own = NULL;
    SmEvaluation *evaluation =
        request->path
            ? (own = sm_inputs_final_evaluation(run->inputs, request->task, request->split, error))
            : sm_inputs_periodic_evaluation(run->inputs, request->stage, request->task, error);
    SmDataset *dataset =
        sm_inputs_dataset(run->inputs, request->stage, request->task, request->split);
    bool is_done =
        evaluation &&
        sm_dispatcher_evaluate(request->dispatcher, dataset,
                               sm_config_head_of(run->config, request->task), evaluation, label,
                               error) &&
        (!request->path || (sm_run_folder_check_owner(run->folder, error) &&
                            sm_evaluation_write_predictions(evaluation, request->path, error)));
    return is_done ? sm_evaluation_scores(evaluation, error) : NULL;
}

static SmAnnotation annotation_of(const SmRun *run, size_t task) {
    SmLayers learnt = sm_inputs_learnt_layers(run->inputs, task);
    for (size_t other = 0; other < run->config->n_tasks; other++)
        learnt |= sm_inputs_learnt_layers(run->inputs, other) & SM_TRIGGER_LAYERS;
    return (SmAnnotation){sm_config_head_of(run->config, task), learnt, learnt};
}

static cJSON *score_documents(const Request *request, const char *label, GError **error) {
    const SmRun *run = request->run;
    size_t limit = request->path ? 0 : (size_t)run->config->tasks[request->task].eval_limit;
    g_autoptr(GPtrArray) gold = sm_dataset_read_documents(
        sm_inputs_dataset(run->inputs, request->stage, request->task, request->split), limit,
        run->monitor, error);
    g_autoptr(GPtrArray) predicted =
        gold ? sm_annotate_documents(request->dispatcher, gold, annotation_of(run, request->task),
                                     run->config->stages[request->stage].windowing.max_length,
                                     label, error)
             : NULL;
    bool is_done =
        predicted && (!request->path || (sm_run_folder_check_owner(run->folder, error) &&
                                         sm_pairs_write(predicted, request->path, error)));
    return is_done ? sm_score_documents(gold, predicted, error) : NULL;
}

/* `results` is {task: {split: scores}}. */
static bool add_scores(const Request *request, cJSON *results, GError **error) {
    const SmTask *task = &request->run->config->tasks[request->task];
    const char *split = sm_split_names[request->split];
    g_autofree char *label = g_strdup_printf("evaluating %s %s", task->name, split);
    cJSON *scores = (sm_kind_is_document(task->kind) ? score_documents
                                                     : score_questions)(request, label, error);
    cJSON *splits = sm_json_get(results, task->name);
    const char *main_metric = sm_inputs_main_metric(request->run->inputs, request->task);
    if (scores && !sm_json_get(scores, main_metric))
        sm_warn("%s gives no %s score; 'spanmix score' on it tells why",
                task->paths[request->split], main_metric);
    return scores &&
           cJSON_AddItemToObject(splits ? splits : cJSON_AddObjectToObject(results, task->name),
                                 split, scores);
}

static void log_main_scores(const SmRun *run, const cJSON *scores, bool is_best) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t t = 0; t < run->config->n_tasks; t++) {
        const SmTask *task = &run->config->tasks[t];
        const cJSON *dev = sm_json_get(sm_json_get(scores, task->name), "dev");
        const cJSON *score = sm_json_get(dev, sm_inputs_main_metric(run->inputs, t));
        if (score)
            g_string_append_printf(line, "%s %s %s %.1f", line->len ? "," : "", task->name,
                                   score->string, score->valuedouble);
    }
    if (line->len)
        sm_log("dev after step %" G_GINT64_FORMAT ":%s%s", run->state.progress.step, line->str,
               is_best ? " (best so far)" : "");
}

cJSON *sm_evaluate_periodically(SmRun *run, SmDispatcher *dispatcher, GError **error) {
    SmCheckpoint *state = &run->state;
    size_t stage = (size_t)state->progress.stage;
    int64_t step = state->progress.step;
    g_autoptr(cJSON) scores = cJSON_CreateObject();
    for (size_t task = 0; task < run->config->n_tasks; task++) {
        Request request = {run, dispatcher, stage, task, SM_SPLIT_DEV, NULL};
        if (sm_inputs_dataset(run->inputs, stage, task, SM_SPLIT_DEV) &&
            !add_scores(&request, scores, error))
            return NULL;
    }
    bool is_best = sm_model_selection_take_scores(&state->progress,
                                                  sm_inputs_sampler(run->inputs, stage), scores);
    if (is_best) {
        dispatcher->peers->gather_state(dispatcher->peers, false);
        memcpy(state->best_weights, sm_run_model_weights(run), state->n_weights * sizeof(float));
    }
    log_main_scores(run, scores, is_best);
    if (scores->child &&
        !sm_run_log_evaluation(run->log, step ? "periodic" : "start", step, scores, error))
        return NULL;
    return g_steal_pointer(&scores);
}

static bool evaluate_whole_set(SmRun *run, SmDispatcher *dispatcher, size_t task, SmSplit split,
                               GError **error) {
    size_t stage = run->config->n_stages - 1;
    const cJSON *scored = sm_json_get(run->state.results, run->config->tasks[task].name);
    if (!sm_inputs_dataset(run->inputs, stage, task, split) ||
        sm_json_get(scored, sm_split_names[split]))
        return true;
    g_autofree char *path =
        sm_run_predictions_path(run->folder->path, run->config->tasks[task].name, split);
    return add_scores(&(Request){run, dispatcher, stage, task, split, path}, run->state.results,
                      error);
}

bool sm_evaluate_finally(SmRun *run, SmDispatcher *dispatcher, GError **error) {
    for (size_t task = 0; task < run->config->n_tasks; task++)
        for (SmSplit split = SM_SPLIT_DEV; split < SM_N_SPLITS; split++)
            if (!evaluate_whole_set(run, dispatcher, task, split, error))
                return false;
    return true;
}
