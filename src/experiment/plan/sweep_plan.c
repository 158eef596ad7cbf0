#include "experiment/plan/sweep_plan.h"

#include "base/json_edit.h"
#include "experiment/plan/folds.h"
#include "experiment/plan/leaks.h"
#include "experiment/plan/published.h"
#include "experiment/plan/request.h"
#include "run/folder.h"

#include <string.h>

/* What an arm trains in one fold, whatever the seed. */
typedef struct {
    const SmRunEstimate *first_stage, *own; /* the first may be NULL */
    bool shares_first_stage;                /* among the seeds */
} Training;

typedef struct {
    const SmExperiment *experiment;
    SmRunEstimator *estimator;
    SmSweepPlan *plan;
    GArray *arms, *trainings; /* the second is [arm, fold] */
    GArray *runs;
    GHashTable *run_by_folder; /* to its index + 1 */
    GError *fault;             /* met while naming the runs */
    SmFolds *folds;            /* of the current target, or NULL */
} Planner;

static const SmTarget *target_of(const Planner *planner, const SmSweepArm *arm) {
    return &g_array_index(planner->experiment->targets, SmTarget, arm->target);
}

static const SmVariant *variant_of(const Planner *planner, const SmSweepArm *arm) {
    return &g_array_index(planner->experiment->variants, SmVariant, arm->variant);
}

static bool estimate_first_stage(Planner *planner, const SmVariant *variant, SmTaskSet auxiliary,
                                 Training *training, GError **error) {
    g_autoptr(cJSON) request = sm_request_first_stage(planner->experiment, variant, auxiliary);
    training->shares_first_stage =
        g_strcmp0(cJSON_GetStringValue(sm_json_get(request, "seed")), "$seed") != 0;
    if (!training->shares_first_stage)
        cJSON_DeleteItemFromObjectCaseSensitive(request, "seed");
    training->first_stage = sm_run_estimate(planner->estimator, request, error);
    return training->first_stage || sm_fail_at(error, "first stage: ");
}

static const Training *training_of(const Planner *planner, guint arm, size_t fold) {
    return &g_array_index(planner->trainings, Training,
                          arm * planner->plan->manifest->n_folds + fold);
}

static int64_t count_updates(const Training *training) {
    return training->own->n_updates +
           (training->first_stage ? training->first_stage->n_updates : 0);
}

/* The arm's last or only run. */
static cJSON *request_of(const Planner *planner, const SmSweepArm *arm, const SmVariant *variant,
                         SmTaskSet auxiliary) {
    size_t task = target_of(planner, arm)->task;
    return arm->role == SM_ROLE_TRANSFER
               ? sm_request_scoring(planner->experiment, variant, task, auxiliary)
               : sm_request_training(planner->experiment, variant, task,
                                     arm->role == SM_ROLE_JOINT ? auxiliary : 0);
}

/* A control lengthens the last stage of the single-task run, to the length of `matched`. */
static bool estimate_arm(Planner *planner, const SmSweepArm *arm, SmTaskSet auxiliary, size_t fold,
                         const Training *matched, Training *training, GError **error) {
    SmVariant variant = *variant_of(planner, arm);
    g_autoptr(cJSON) of_fold = NULL;
    if (planner->folds && !(variant.config = of_fold = sm_folds_config(
                                planner->folds, variant.config, auxiliary, fold, error)))
        return false;
    if (arm->role != SM_ROLE_TRANSFER && !planner->folds &&
        !(planner->experiment->trainable & sm_task_set_of(target_of(planner, arm)->task)))
        return sm_bad_input(error, "the target has no \"train\" set");
    if (arm->role >= SM_ROLE_STAGED &&
        !estimate_first_stage(planner, &variant, auxiliary, training, error))
        return false;
    g_autoptr(cJSON) request = request_of(planner, arm, &variant, auxiliary);
    const SmRunEstimate *own = sm_run_estimate(planner->estimator, request, error);
    if (own && matched && own->n_updates != count_updates(matched)) {
        sm_request_set_steps(request,
                             own->n_last_updates + count_updates(matched) - own->n_updates);
        own = sm_run_estimate(planner->estimator, request, error);
    }
    training->own = own;
    return own;
}

/* Scores compare only on the same questions. */
static bool note_target_task(Planner *planner, const SmSweepArm *arm, const SmConfig *config,
                             GError **error) {
    SmSweepTarget *target = &planner->plan->manifest->targets[arm->target];
    int index = sm_task_index(config->task_names, target->name, error);
    if (index < 0)
        return false;
    const SmTask *task = &config->tasks[index], **first = &planner->plan->target_tasks[arm->target];
    if (!task->paths[SM_SPLIT_DEV] && !task->paths[SM_SPLIT_TEST])
        return sm_bad_input(error, "the target has neither a \"dev\" nor a \"test\" set");
    if (planner->experiment->selects && !task->paths[SM_SPLIT_DEV])
        return sm_bad_input(error, "\"select\" needs a \"dev\" set of the target");
    if (!*first) {
        *first = task;
        target->kind = task->kind;
    }
    const cJSON *configs[] = {g_array_index(planner->experiment->variants, SmVariant, 0).config,
                              variant_of(planner, arm)->config};
    static const char *const fixed[] = {"kind", "dev", "test"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++) {
        const char *values[2];
        for (size_t j = 0; j < 2; j++)
            values[j] = cJSON_GetStringValue(
                sm_json_get(sm_json_get(sm_json_get(configs[j], "tasks"), target->name), fixed[i]));
        if (g_strcmp0(values[0], values[1]) != 0)
            return sm_bad_input(error, "a target's \"%s\" cannot be varied; make it two targets",
                                fixed[i]);
    }
    return true;
}

static bool check_has_tasks(const SmRunEstimate *estimate, const SmSweepArm *arm, GError **error) {
    const SmConfig *config = estimate->config;
    for (const char **name = arm->auxiliary; *name; name++) {
        int task = sm_task_index(config->task_names, *name, NULL);
        if (task < 0 || !config->tasks[task].paths[SM_SPLIT_TRAIN])
            return sm_bad_input(error, "task '%s' has no \"train\" set", *name);
    }
    return true;
}

/* A control is as long as the arm `matched`. */
static bool estimate_folds(Planner *planner, SmSweepArm *arm, SmTaskSet auxiliary, guint matched,
                           GError **error) {
    size_t n_folds = planner->plan->manifest->n_folds;
    Training training = {0};
    int64_t n_updates = 0;
    for (size_t fold = 0; fold < n_folds; fold++) {
        if (!estimate_arm(planner, arm, auxiliary, fold,
                          arm->role == SM_ROLE_CONTROL ? training_of(planner, matched, fold) : NULL,
                          &training, error) ||
            !check_has_tasks(training.first_stage ? training.first_stage : training.own, arm,
                             error))
            return false;
        g_array_append_val(planner->trainings, training);
        n_updates += count_updates(&training);
    }
    g_assert(n_folds > 0);
    arm->n_updates = (n_updates + (int64_t)n_folds / 2) / (int64_t)n_folds;
    /* No run trains this, but it gives the pooled sets that the report scores. */
    SmSweepArm alone = {arm->target, arm->variant, .role = SM_ROLE_SINGLE};
    return (!planner->folds ||
            estimate_arm(planner, &alone, 0, SM_ALL_FOLDS, NULL, &training, error)) &&
           note_target_task(planner, arm, training.own->config, error);
}

static bool add_arm(Planner *planner, SmSweepArm arm, SmTaskSet auxiliary, guint matched,
                    GError **error) {
    SmManifest *manifest = planner->plan->manifest;
    arm.auxiliary = sm_manifest_keep(manifest, sm_experiment_names(planner->experiment, auxiliary));
    arm.runs = sm_manifest_keep(manifest, g_new(int64_t, manifest->n_seeds * manifest->n_folds));
    arm.control = SM_NO_INDEX;
    arm.config = NULL;
    if (!estimate_folds(planner, &arm, auxiliary, matched, error)) {
        const char *variant = variant_of(planner, &arm)->label;
        g_autofree char *label = sm_manifest_arm_label(manifest, &arm);
        return sm_fail_at(error, "%s%s%s: ", variant, *variant ? ", " : "", label);
    }
    if (planner->experiment->selects && arm.role != SM_ROLE_CONTROL) {
        cJSON *config = request_of(planner, &arm, variant_of(planner, &arm), auxiliary);
        cJSON_AddItemToArray(manifest->json, config);
        arm.config = config;
    }
    g_array_append_val(planner->arms, arm);
    return true;
}

static int64_t find_control(const Planner *planner, guint first, int64_t n_updates) {
    for (guint i = first; i < planner->arms->len; i++) {
        const SmSweepArm *arm = &g_array_index(planner->arms, SmSweepArm, i);
        if (arm->role <= SM_ROLE_CONTROL && arm->n_updates == n_updates)
            return i;
    }
    return SM_NO_INDEX;
}

/* For the arms from `first` on, which have one target and variant. */
static bool add_controls(Planner *planner, guint first, GError **error) {
    for (guint i = first, end = planner->arms->len; i < end; i++) {
        SmSweepArm arm = g_array_index(planner->arms, SmSweepArm, i);
        if (arm.role != SM_ROLE_JOINT && arm.role != SM_ROLE_STAGED)
            continue;
        int64_t control = find_control(planner, first, arm.n_updates);
        if (control == SM_NO_INDEX && planner->experiment->control) {
            control = planner->arms->len;
            arm.role = SM_ROLE_CONTROL;
            if (!add_arm(planner, arm, 0, i, error))
                return false;
        }
        g_array_index(planner->arms, SmSweepArm, i).control = control;
    }
    return true;
}

static bool add_arms(Planner *planner, int64_t target, int64_t variant, GError **error) {
    guint first = planner->arms->len;
    SmSweepArm arm = {.target = target, .variant = variant};
    const GArray *sets = target_of(planner, &arm)->auxiliary;
    for (arm.role = 0; arm.role < SM_N_ROLES; arm.role++)
        for (guint i = 0; i < sets->len; i++) {
            SmTaskSet set = g_array_index(sets, SmTaskSet, i);
            bool is_wanted =
                set ? planner->experiment->trainings[arm.role] : arm.role == SM_ROLE_SINGLE;
            if (is_wanted && !add_arm(planner, arm, set, 0, error))
                return false;
        }
    return add_controls(planner, first, error);
}

static bool add_target(Planner *planner, size_t target, GError **error) {
    const SmManifest *manifest = planner->plan->manifest;
    size_t task = g_array_index(planner->experiment->targets, SmTarget, target).task;
    if (manifest->n_folds > 1 &&
        !(planner->folds =
              sm_folds_new(planner->experiment, task, sm_run_estimator_scratch(planner->estimator),
                           sm_run_estimator_monitor(planner->estimator), error)))
        return false;
    bool ok = true;
    for (size_t variant = 0; ok && variant < manifest->n_variants; variant++)
        ok = add_arms(planner, (int64_t)target, (int64_t)variant, error);
    g_clear_pointer(&planner->folds, sm_folds_free);
    return ok;
}

static int64_t find_run(Planner *planner, const SmRunEstimate *estimate, int64_t seed,
                        int64_t after) {
    SmRunIdentity identity = {.estimate = estimate, .seed = seed};
    if (after != SM_NO_INDEX) {
        identity.first_stage = planner->plan->estimates->pdata[after];
        identity.first_folder = g_array_index(planner->runs, SmSweepRun, after).folder;
    }
    g_autofree char *folder = sm_run_name_choose(&identity, planner->plan->manifest->folder,
                                                 planner->fault ? NULL : &planner->fault);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(planner->run_by_folder, folder));
    if (number == 0) {
        SmSweepRun run = {sm_manifest_keep(planner->plan->manifest, g_steal_pointer(&folder)), seed,
                          estimate->n_updates, after};
        g_array_append_val(planner->runs, run);
        g_ptr_array_add(planner->plan->estimates, (void *)estimate);
        number = planner->runs->len;
        g_hash_table_insert(planner->run_by_folder, (char *)run.folder, GSIZE_TO_POINTER(number));
    }
    return (int64_t)number - 1;
}

/* Seed by seed, so that a sweep which stops early has whole comparisons. */
static void add_runs(Planner *planner) {
    const SmManifest *manifest = planner->plan->manifest;
    for (size_t place = 0; place < manifest->n_seeds * manifest->n_folds; place++)
        for (guint i = 0; i < planner->arms->len; i++) {
            SmSweepArm *arm = &g_array_index(planner->arms, SmSweepArm, i);
            const Training *training = training_of(planner, i, place % manifest->n_folds);
            int64_t seed = manifest->seeds[place / manifest->n_folds], after = SM_NO_INDEX;
            if (training->first_stage) {
                int64_t first_seed =
                    training->shares_first_stage ? training->first_stage->seed : seed;
                after = find_run(planner, training->first_stage, first_seed, SM_NO_INDEX);
                seed = arm->role == SM_ROLE_TRANSFER ? first_seed : seed;
            }
            arm->runs[place] = find_run(planner, training->own, seed, after);
        }
}

static void start_manifest(SmManifest *manifest, const SmExperiment *experiment) {
    manifest->title = experiment->title;
    manifest->n_seeds = experiment->seeds->len;
    manifest->n_folds = (size_t)experiment->n_folds;
    manifest->against = experiment->against;
    manifest->seeds = (int64_t *)experiment->seeds->data;
    manifest->n_targets = experiment->targets->len;
    manifest->targets = sm_manifest_keep(manifest, g_new0(SmSweepTarget, manifest->n_targets));
    for (size_t i = 0; i < manifest->n_targets; i++)
        manifest->targets[i].name =
            experiment->task_names[g_array_index(experiment->targets, SmTarget, i).task];
    manifest->n_variants = experiment->variants->len;
    manifest->variants = sm_manifest_keep(manifest, g_new(SmSweepVariant, manifest->n_variants));
    for (size_t i = 0; i < manifest->n_variants; i++) {
        const SmVariant *variant = &g_array_index(experiment->variants, SmVariant, i);
        manifest->variants[i] = (SmSweepVariant){variant->label, variant->values,
                                                 experiment->selects ? variant->group : NULL};
    }
}

static bool fill_plan(SmSweepPlan *plan, const SmExperiment *experiment, SmRunEstimator *estimator,
                      GError **error) {
    SmManifest *manifest = plan->manifest;
    g_autoptr(GArray) arms = g_array_new(FALSE, FALSE, sizeof(SmSweepArm));
    g_autoptr(GArray) trainings = g_array_new(FALSE, FALSE, sizeof(Training));
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(SmSweepRun));
    g_autoptr(GHashTable) run_by_folder = g_hash_table_new(g_str_hash, g_str_equal);
    Planner planner = {experiment, estimator,     plan, arms, trainings,
                       runs,       run_by_folder, NULL, NULL};
    start_manifest(manifest, experiment);
    for (size_t target = 0; target < manifest->n_targets; target++)
        if (!add_target(&planner, target, error))
            return false;
    add_runs(&planner);
    if (planner.fault) {
        g_propagate_error(error, planner.fault);
        return false;
    }
    manifest->arms = sm_manifest_keep(manifest, g_array_steal(arms, &manifest->n_arms));
    manifest->runs = sm_manifest_keep(manifest, g_array_steal(runs, &manifest->n_runs));
    return sm_published_read(experiment, manifest, error) &&
           sm_leaks_warn(plan, sm_run_estimator_monitor(estimator), error);
}

SmSweepPlan *sm_sweep_plan_new(const SmExperiment *experiment, SmRunEstimator *estimator,
                               const char *folder, GError **error) {
    g_autoptr(SmSweepPlan) plan = g_new(SmSweepPlan, 1);
    *plan = (SmSweepPlan){sm_manifest_new(folder), g_ptr_array_new(),
                          g_new0(const SmTask *, experiment->targets->len)};
    if (!fill_plan(plan, experiment, estimator, error)) {
        g_prefix_error(error, "%s: ", experiment->path);
        return NULL;
    }
    return g_steal_pointer(&plan);
}

void sm_sweep_plan_free(SmSweepPlan *plan) {
    if (!plan)
        return;
    sm_manifest_free(plan->manifest);
    g_ptr_array_unref(plan->estimates);
    g_free(plan->target_tasks);
    g_free(plan);
}

cJSON *sm_sweep_plan_request(const SmSweepPlan *plan, size_t index) {
    const SmSweepRun *runs = plan->manifest->runs, *run = &runs[index];
    const SmRunEstimate *estimate = plan->estimates->pdata[index];
    cJSON *request = cJSON_Duplicate(estimate->request, true);
    sm_json_put(request, "seed", cJSON_CreateNumber((double)run->seed));
    if (run->after != SM_NO_INDEX) {
        g_autofree char *model =
            g_build_filename("..", "..", runs[run->after].folder, SM_RUN_MODEL, NULL);
        sm_json_put(request, "model", cJSON_CreateString(model));
    }
    return request;
}

/* After a first stage, a run reads that stage's model and not the config's. */
cJSON *sm_sweep_plan_input_checksums(const SmSweepPlan *plan, size_t index) {
    const SmRunEstimate *estimate = plan->estimates->pdata[index];
    cJSON *checksums = cJSON_Duplicate(estimate->checksums, true);
    if (plan->manifest->runs[index].after != SM_NO_INDEX)
        cJSON_DeleteItemFromObjectCaseSensitive(checksums, estimate->config->model);
    return checksums;
}
