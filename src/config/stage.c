#include "config/stage.h"

#include <math.h>
#include <string.h>

/* The stage, and the keys that need a second look. */
typedef struct {
    SmStage stage;
    const cJSON *train_on, *schedule, *answerless, *keep_best;
    int64_t max_length, window_step, max_question;
    int marks;
} Fields;

static const char *const batch_kinds[] = {"mixed", "single_task", NULL};
static const char *const gold_kinds[] = {"first", "all", NULL};
static const char *const decay_kinds[] = {"linear", "none", NULL};

#define AT(field) offsetof(Fields, field)
const SmSetting sm_stage_keys[] = {
    {"train_on", SM_SETTING_JSON, AT(train_on), .fallback = "null"},
    {"schedule", SM_SETTING_JSON, AT(schedule), .fallback = "{\"type\": \"proportional\"}"},
    {"epochs", SM_SETTING_NUMBER, AT(stage.epochs), "2", 0, 1e6, NULL},
    {"steps", SM_SETTING_INTEGER, AT(stage.steps), "null", 0, 1e10, NULL},
    {"batch_size", SM_SETTING_INTEGER, AT(stage.batch_size), "12", 1, 65536, NULL},
    {"batches", SM_SETTING_CHOICE, AT(stage.batches), "\"mixed\"", .choices = batch_kinds},
    {"answerless_windows", SM_SETTING_JSON, AT(answerless), .fallback = "\"keep\""},
    {"gold_spans", SM_SETTING_CHOICE, AT(stage.gold_spans), "\"first\"", .choices = gold_kinds},
    {"learning_rate", SM_SETTING_NUMBER, AT(stage.learning_rate), "3e-5", 0, 1e30, NULL},
    {"head_learning_rate", SM_SETTING_NUMBER, AT(stage.head_learning_rate), SM_UNSET, 1e-30, 1e30,
     NULL},
    {"warmup", SM_SETTING_NUMBER, AT(stage.warmup), "0", 0, 1e10, NULL},
    {"rate_decay", SM_SETTING_CHOICE, AT(stage.rate_decay), SM_UNSET, .choices = decay_kinds},
    {"weight_decay", SM_SETTING_NUMBER, AT(stage.weight_decay), "0", 0, 1e3, NULL},
    {"clip_norm", SM_SETTING_NUMBER, AT(stage.clip_norm), "1", 0, 1e30, NULL},
    {"dropout", SM_SETTING_NUMBER, AT(stage.dropout), "null", 0, 0.99, NULL},
    {"max_length", SM_SETTING_INTEGER, AT(max_length), "384", 1, 65536, NULL},
    {"window_step", SM_SETTING_INTEGER, AT(window_step), "128", 1, 65536, NULL},
    {"max_question", SM_SETTING_INTEGER, AT(max_question), "64", 1, 65536, NULL},
    {"passage_tokens", SM_SETTING_INTEGER, AT(stage.passage_tokens), SM_UNSET, 1, 1 << 20, NULL},
    {"marks", SM_SETTING_CHOICE, AT(marks), SM_UNSET, .choices = sm_marking_names},
    {"max_answer", SM_SETTING_INTEGER, AT(stage.max_answer), "30", 1, 65536, NULL},
    {"seed", SM_SETTING_INTEGER, AT(stage.seed), "42", 0, UINT32_MAX, NULL},
    {"eval_every", SM_SETTING_INTEGER, AT(stage.eval_every), "1000", 0, 1e10, NULL},
    {"checkpoint_every", SM_SETTING_INTEGER, AT(stage.checkpoint_every), "1000", 0, 1e10, NULL},
    {"keep_best", SM_SETTING_JSON, AT(keep_best), .fallback = "null"},
    {0},
};

static bool read_train_on(const cJSON *list, const SmConfig *config, bool *train_on,
                          GError **error) {
    if (!list) {
        bool any = false;
        for (size_t t = 0; t < config->n_tasks; t++)
            any |= train_on[t] = config->tasks[t].paths[SM_SPLIT_TRAIN];
        return any || sm_bad_input(error, "no task has a \"train\" set");
    }
    if (!cJSON_IsArray(list) || !list->child || cJSON_GetArraySize(list) > SM_MAX_TASKS)
        return sm_bad_input(error, "\"train_on\" must be an array of 1 to %d task names",
                            SM_MAX_TASKS);
    const cJSON *name;
    cJSON_ArrayForEach (name, list) {
        if (!cJSON_IsString(name))
            return sm_bad_input(error, "\"train_on\" must be an array of task names");
        int task = sm_task_index(config->task_names, name->valuestring, error);
        if (task < 0)
            return sm_fail_at(error, "\"train_on\": ");
        if (!config->tasks[task].paths[SM_SPLIT_TRAIN])
            return sm_bad_input(error, "\"train_on\": task '%s' has no \"train\" set",
                                name->valuestring);
        train_on[task] = true;
    }
    return true;
}

static bool read_answerless(const cJSON *value, double *share, GError **error) {
    const char *word = cJSON_GetStringValue(value);
    *share = g_strcmp0(word, "keep") == 0   ? 1
             : g_strcmp0(word, "drop") == 0 ? 0
                                            : cJSON_GetNumberValue(value);
    return (*share >= 0 && *share <= 1) ||
           sm_bad_input(error, "\"answerless_windows\" must be \"keep\", \"drop\", or the share "
                               "to keep, from 0 to 1");
}

static bool read_keep_best(const cJSON *json, const SmConfig *config, SmKeepBest *keep_best,
                           cJSON *resolved, GError **error) {
    typedef struct {
        SmKeepBest keep_best;
        const char *task;
    } BestFields;
    static const SmSetting keys[] = {
        {"task", SM_SETTING_STRING, .offset = offsetof(BestFields, task)},
        {"metric", SM_SETTING_STRING, offsetof(BestFields, keep_best.metric), .fallback = "null"},
        {"patience", SM_SETTING_INTEGER, offsetof(BestFields, keep_best.patience), "null", 1, 1e9,
         NULL},
        {0},
    };
    BestFields fields = {0};
    if (!sm_settings_check_keys(json, (const SmSetting *[]){keys, NULL}, error) ||
        !sm_settings_read(keys, json, NULL, &fields, resolved, error))
        return false;
    *keep_best = fields.keep_best;
    keep_best->task = sm_task_index(config->task_names, fields.task, error);
    if (keep_best->task < 0)
        return false;
    const SmTask *task = &config->tasks[keep_best->task];
    if (!keep_best->metric)
        keep_best->metric = task->kind->main_metric;
    return task->paths[SM_SPLIT_DEV] ||
           sm_bad_input(error, "task '%s' has no \"dev\" set", task->name);
}

static bool check_feedback(const SmStage *stage, const SmConfig *config, GError **error) {
    const SmSchedule *schedule = &stage->schedule;
    if (stage->eval_every == 0 &&
        (schedule->signal != SM_SIGNAL_NONE || stage->keep_best.task >= 0))
        return sm_bad_input(error, "\"eval_every\" is 0, but a dynamic schedule and \"keep_best\" "
                                   "act at each evaluation");
    for (size_t t = 0; schedule->signal == SM_SIGNAL_GAP && t < config->n_tasks; t++)
        if (schedule->draws[t] && !config->tasks[t].paths[SM_SPLIT_DEV])
            return sm_bad_input(error, "schedule: task '%s' has no \"dev\" set to measure a gap on",
                                config->tasks[t].name);
    return true;
}

/* Puts a new, empty object in place of a member, and hands over the old value. */
static cJSON *reopen(cJSON *resolved, const char *key, cJSON **given) {
    *given = cJSON_Duplicate(sm_json_get(resolved, key), true);
    cJSON *object = cJSON_CreateObject();
    cJSON_ReplaceItemInObjectCaseSensitive(resolved, key, object);
    return object;
}

bool sm_stage_overrides(const cJSON *json, const char *key) {
    return sm_json_get(json, key) || (strcmp(key, "steps") == 0 && sm_json_get(json, "epochs")) ||
           (strcmp(key, "epochs") == 0 && cJSON_IsNumber(sm_json_get(json, "steps")));
}

/* References to the top level's members. A stage's own "epochs" outranks the "steps" there. */
static cJSON *inheritance_of(const cJSON *json, const cJSON *base) {
    cJSON *inherited = cJSON_CreateObject(), *member;
    cJSON_ArrayForEach (member, base)
        if (strcmp(member->string, "steps") != 0 || !sm_json_get(json, "epochs"))
            cJSON_AddItemReferenceToObject(inherited, member->string, member);
    return inherited;
}

bool sm_stage_read(const cJSON *json, const cJSON *base, const SmConfig *config, SmStage *stage,
                   cJSON *resolved, GError **error) {
    g_autoptr(cJSON) inherited = inheritance_of(json, base);
    Fields fields = {.stage = {.steps = -1, .dropout = -1, .keep_best.task = -1}};
    bool train_on[SM_MAX_TASKS] = {0};
    if (!sm_settings_read(sm_stage_keys, json, inherited, &fields, resolved, error) ||
        !read_train_on(fields.train_on, config, train_on, error))
        return false;
    *stage = fields.stage;
    stage->warms_up_by_logarithm = config->training->warms_up_by_logarithm;
    stage->windowing = (SmWindowing){(int32_t)fields.max_length, (int32_t)fields.window_step,
                                     (int32_t)fields.max_question, (SmMarking)fields.marks};
    if (fields.marks == SM_MARKS_IN_CONTEXT && config->training->reads_words)
        return sm_bad_input(error, "%s takes its \"marks\" only in the question",
                            config->training->name);

    g_autoptr(cJSON) schedule = NULL;
    g_autoptr(cJSON) keep_best = NULL;
    cJSON *into = reopen(resolved, "schedule", &schedule);
    if (!sm_schedule_read(schedule, config->task_names, train_on, &stage->schedule, into, error))
        return sm_fail_at(error, "schedule: ");
    if (fields.keep_best) {
        into = reopen(resolved, "keep_best", &keep_best);
        if (!read_keep_best(keep_best, config, &stage->keep_best, into, error))
            return sm_fail_at(error, "keep_best: ");
    }
    return read_answerless(fields.answerless, &stage->answerless_share, error) &&
           sm_windowing_check(&stage->windowing, NULL, error) &&
           check_feedback(stage, config, error);
}

static double scheduled(double rate, const SmStage *stage, int64_t step, int64_t n_steps) {
    double done = (double)(step - 1), total = (double)n_steps;
    double warmup = ceil(stage->warmup < 1 ? stage->warmup * total : stage->warmup);
    if (done < warmup)
        return rate *
               (stage->warms_up_by_logarithm ? log(done + 2) / log(warmup + 1) : done / warmup);
    return rate * (stage->rate_decay == SM_DECAY_NONE ? 1 : (total - done) / (total - warmup));
}

double sm_stage_learning_rate(const SmStage *stage, int64_t step, int64_t n_steps) {
    return scheduled(stage->learning_rate, stage, step, n_steps);
}

double sm_stage_head_learning_rate(const SmStage *stage, int64_t step, int64_t n_steps) {
    static const double USUAL_RATE = 1e-3; /* the document head starts from nothing */
    return scheduled(stage->head_learning_rate > 0 ? stage->head_learning_rate : USUAL_RATE, stage,
                     step, n_steps);
}
