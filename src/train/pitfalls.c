#include "train/pitfalls.h"

#include "base/log.h"

#include <math.h>
#include <string.h>

/* A model that has settled still moves by less than this, in points. */
static const double MIN_RISE = 1;
/* About half and half is harmless. */
static const double MAX_ANSWERLESS_SHARE = 0.6;

static void warn_of_answerless_windows(const SmSampler *sampler, size_t task, const char *place) {
    const SmPool *pool = &sampler->pools[task];
    double share = (double)pool->n_answerless_per_pass / (double)MAX(sm_pool_pass_size(pool), 1);
    if (share <= MAX_ANSWERLESS_SHARE)
        return;
    const SmTask *named = &sampler->config->tasks[task];
    bool can_mark = named->kind->asking != SM_ASK_GIVEN &&
                    !sampler->config->training->reads_words &&
                    sampler->stage->windowing.marks == SM_MARKS_IN_QUESTION;
    sm_warn("%s%.0f%% of the windows of task '%s' lack the answer, so the model may learn little "
            "else for a long time; set \"answerless_windows\" to \"drop\" or a small share%s",
            place, 100 * share, named->name, can_mark ? ", or \"marks\" to \"context\"" : "");
}

/* The first evaluation is always the best so far, and one at the last step stops nothing. */
static void warn_of_idle_patience(const SmSampler *sampler, const char *place) {
    int64_t patience = sampler->stage->keep_best.patience, every = sampler->stage->eval_every;
    if (patience > 0 && sampler->n_steps > 0 && (sampler->n_steps - 1) / every <= patience)
        sm_warn("%sa \"patience\" of %" G_GINT64_FORMAT
                " can never stop training, which has %" G_GINT64_FORMAT
                " evaluation(s) before its last step, %" G_GINT64_FORMAT
                "; lower \"eval_every\" or \"patience\", or train longer",
                place, patience, (sampler->n_steps - 1) / every, sampler->n_steps);
}

void sm_pitfalls_warn_before(const SmConfig *config, const SmInputs *inputs) {
    for (size_t stage = 0; stage < config->n_stages; stage++) {
        const SmSampler *sampler = sm_inputs_sampler(inputs, stage);
        g_autofree char *place =
            config->n_stages > 1 ? g_strdup_printf("stage %zu: ", stage + 1) : g_strdup("");
        for (size_t task = 0; sampler->n_steps > 0 && task < config->n_tasks; task++)
            warn_of_answerless_windows(sampler, task, place);
        warn_of_idle_patience(sampler, place);
    }
}

/* The log's lines for the periodic evaluations in the last stage. */
static cJSON *read_last_evaluations(const SmRun *run) {
    g_autofree char *first_step = g_strdup_printf(",\"stage\":%zu,", run->config->n_stages);
    cJSON *evaluations = cJSON_CreateArray();
    const char *line = strstr(run->state.log->str, first_step);
    while (line && (line = strstr(line, "\n{\"evaluation\":\"periodic\""))) {
        line++;
        cJSON_AddItemToArray(evaluations, cJSON_ParseWithLength(line, strcspn(line, "\n")));
    }
    return evaluations;
}

static double dev_score(const cJSON *scores, const SmTask *task, const char *metric) {
    return cJSON_GetNumberValue(
        sm_json_get(sm_json_get(sm_json_get(scores, task->name), "dev"), metric));
}

void sm_pitfalls_warn_after(const SmRun *run) {
    const SmConfig *config = run->config;
    const SmStage *stage = &config->stages[config->n_stages - 1];
    g_autoptr(cJSON) evaluations = read_last_evaluations(run);
    /* An evaluation shortly before the last step is of almost the same model, so comparing with it
     * would hide any rise. It belongs to the end. */
    double end_begins = (double)run->state.progress.step - (double)stage->eval_every / 2;
    for (size_t t = 0; t < config->n_tasks; t++) {
        const SmTask *task = &config->tasks[t];
        if (stage->keep_best.task >= 0 ? stage->keep_best.task != (int)t
                                       : !stage->schedule.draws[t])
            continue;
        const char *metric = stage->keep_best.task >= 0 ? stage->keep_best.metric
                                                        : sm_inputs_main_metric(run->inputs, t);
        double at_end = NAN, best_before = NAN;
        const cJSON *evaluation;
        cJSON_ArrayForEach (evaluation, evaluations) {
            double step = cJSON_GetNumberValue(sm_json_get(evaluation, "after_step"));
            double *best = step > end_begins ? &at_end : &best_before;
            *best = fmax(*best, dev_score(sm_json_get(evaluation, "scores"), task, metric));
        }
        /* The final score continues the series if it is of the last step and the same questions. */
        if (stage->keep_best.task < 0 && task->eval_limit == 0)
            at_end = fmax(at_end, dev_score(run->state.results, task, metric));
        if (at_end >= best_before + MIN_RISE)
            sm_warn("the dev %s of task '%s' was still rising at the end, from %.1f to %.1f; raise "
                    "\"%s\"",
                    metric, task->name, best_before, at_end,
                    stage->steps >= 0 ? "steps" : "epochs");
    }
}
