#include "train/workload.h"

#include "train/data_memory.h"

enum { N_WINDOWS_AHEAD = 256 };

/* Whether an evaluation after this step may change the steps that follow, or end the stage. */
static bool is_turning_point(const SmStage *stage, int64_t step) {
    bool is_steered = stage->schedule.signal != SM_SIGNAL_NONE || stage->keep_best.patience > 0;
    return is_steered && step > 0 && step % stage->eval_every == 0;
}

/* A shard that cannot be read ends the look ahead; the step that needs it reports that. */
static void plan_ahead(const SmInputs *inputs, size_t stage, SmStageProgress progress,
                       const SmPlannerOptions *planning, size_t *micro_batch_tokens) {
    const SmSampler *sampler = sm_inputs_sampler(inputs, stage);
    size_t batch_size = (size_t)sampler->stage->batch_size;
    size_t max_length =
        MAX((size_t)sampler->stage->windowing.max_length, sampler->config->max_passage);
    g_autoptr(SmPlan) plan = sm_plan_new(batch_size, max_length, NULL);
    if (!plan)
        return;
    g_autoptr(SmPlanner) planner = sm_planner_new(planning);
    g_autoptr(SmBatch) batch = sm_batch_new(batch_size, max_length);
    if (sampler->config->max_passage)
        sm_batch_take_passages(batch);
    g_autofree SmDraw *draws = g_new(SmDraw, batch_size);
    for (size_t n_read = 0; n_read < N_WINDOWS_AHEAD; n_read += batch_size) {
        if (progress.step >= sampler->n_steps || is_turning_point(sampler->stage, progress.step))
            return;
        size_t n_draws = sm_sampler_draw(sampler, &progress.sampler, ++progress.step, draws);
        if (!sm_inputs_read_batch(inputs, stage, draws, n_draws, batch, NULL))
            return;
        sm_planner_balance(planner, batch, plan);
        for (const SmPlannedMicroBatch *micro_batch = plan->micro_batches;
             micro_batch < plan->micro_batches + plan->size.n_micro_batches; micro_batch++)
            micro_batch_tokens[micro_batch->rank] =
                MAX(micro_batch_tokens[micro_batch->rank], micro_batch->n_tokens);
    }
}

static bool has_steps_left(const SmStage *stage, const SmSampler *sampler, int64_t n_done) {
    if (is_turning_point(stage, n_done))
        return false;
    if (sampler)
        return n_done < sampler->n_steps;
    return stage->steps >= 0 ? n_done < stage->steps : n_done == 0 && stage->epochs >= 1;
}

SmWorkload sm_workload_of(const SmConfig *config, const SmProgress *progress,
                          const SmInputs *inputs, const SmPlannerOptions *planning) {
    SmWorkload workload =
        sm_workload_at_most(config, planning->micro_batch_multiple ? planning->micro_batch_multiple
                                                                   : planning->n_ranks);
    workload.loads_moments = progress->in_stage.step > 0;
    workload.micro_batch_tokens = inputs ? g_new0(size_t, planning->n_ranks) : NULL;
    workload.data_bytes = inputs ? sm_data_memory_bytes(config, inputs) : 0;
    SmStageProgress in_stage = progress->in_stage;
    for (size_t s = (size_t)progress->stage; s < config->n_stages; s++) {
        const SmStage *stage = &config->stages[s];
        if (has_steps_left(stage, inputs ? sm_inputs_sampler(inputs, s) : NULL, in_stage.step)) {
            workload.takes_steps = true;
            workload.keeps_best |= stage->keep_best.task >= 0;
            if (inputs)
                plan_ahead(inputs, s, in_stage, planning, workload.micro_batch_tokens);
        }
        in_stage = (SmStageProgress){0};
    }
    return workload;
}
