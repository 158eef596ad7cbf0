#include "experiment/plan/experiment.h"

#include "base/lookup.h"
#include "base/paths.h"
#include "config/stage.h"
#include "experiment/plan/auxiliary.h"
#include "experiment/plan/variants.h"

#include <math.h>
#include <string.h>

typedef struct {
    SmExperiment experiment;
    int64_t version;
    const char *data, *against;
    const cJSON *base, *set, *vary, *targets, *auxiliary, *training, *seeds, *labels, *select;

    char *folder;           /* the experiment file's */
    GPtrArray *assignments; /* those of --set that are for the configs */
} Fields;

#define AT(field) offsetof(Fields, field)
static const SmSetting keys[] = {
    {"format_version", SM_SETTING_INTEGER, AT(version), "1", 1, SM_EXPERIMENT_VERSION, NULL},
    {"title", SM_SETTING_STRING, AT(experiment.title), .fallback = "null"},
    {"base", SM_SETTING_JSON, .offset = AT(base)},
    {"data", SM_SETTING_STRING, AT(data), .fallback = "null"},
    {"set", SM_SETTING_JSON, AT(set), .fallback = "{}"},
    {"vary", SM_SETTING_JSON, AT(vary), .fallback = "{}"},
    {"targets", SM_SETTING_JSON, .offset = AT(targets)},
    {"auxiliary", SM_SETTING_JSON, AT(auxiliary), .fallback = "[[]]"},
    {"training", SM_SETTING_JSON, AT(training), .fallback = "\"joint\""},
    {"first_stage", SM_SETTING_JSON, AT(experiment.first_stage), .fallback = "{}"},
    {"control", SM_SETTING_BOOLEAN, AT(experiment.control), .fallback = "true"},
    {"seeds", SM_SETTING_JSON, AT(seeds), .fallback = "[1, 2, 3]"},
    {"folds", SM_SETTING_INTEGER, AT(experiment.n_folds), "null", 3, SM_MAX_FOLDS, NULL},
    {"select", SM_SETTING_JSON, AT(select), .fallback = "null"},
    {"against", SM_SETTING_STRING, AT(against), .fallback = "null"},
    {"discard_checkpoints", SM_SETTING_BOOLEAN, AT(experiment.discard_checkpoints),
     .fallback = "false"},
    {"labels", SM_SETTING_JSON, AT(labels), .fallback = "{}"},
    {"published", SM_SETTING_JSON, AT(experiment.published), .fallback = "[]"},
    {"source", SM_SETTING_STRING, AT(experiment.source), .fallback = "null"},
    {0},
};

static char *folder_of(const char *path) {
    g_autofree char *working = g_get_current_dir();
    g_autofree char *absolute = sm_path_from(working, path);
    return g_path_get_dirname(absolute);
}

static void anchor(cJSON *file, const char *folder) {
    g_autofree char *path = cJSON_IsString(file) ? sm_path_from(folder, file->valuestring) : NULL;
    if (path)
        cJSON_SetValuestring(file, path);
}

/* A model that is not found there is left as a hub id. */
static void anchor_model(cJSON *config, const char *folder) {
    cJSON *model = sm_json_get(config, "model");
    g_autofree char *path = cJSON_IsString(model) ? sm_path_from(folder, model->valuestring) : NULL;
    if (path && (model->valuestring[0] == '.' || !sm_path_is_absent(path)))
        anchor(model, folder);
}

static void anchor_data(cJSON *config, const char *folder) {
    cJSON *task;
    cJSON_ArrayForEach (task, sm_json_get(config, "tasks"))
        for (SmSplit split = 0; split < SM_N_SPLITS; split++)
            anchor(sm_json_get(task, sm_split_names[split]), folder);
    anchor(sm_json_get(config, "word_vectors"), folder);
}

static cJSON *read_base(const Fields *fields, GError **error) {
    if (cJSON_IsObject(fields->base))
        return cJSON_Duplicate(fields->base, true);
    if (!cJSON_IsString(fields->base)) {
        sm_bad_input(error, "expected a config, or the path of one");
        return NULL;
    }
    g_autofree char *path = sm_path_from(fields->folder, fields->base->valuestring);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(cJSON) base = sm_json_read_settings(path, error);
    if (!base)
        return NULL;
    anchor_model(base, folder);
    if (!fields->data)
        anchor_data(base, folder);
    return g_steal_pointer(&base);
}

static bool complete_variant(const Fields *fields, const cJSON *base, SmVariant *variant,
                             GError **error) {
    cJSON *config = variant->config = cJSON_Duplicate(base, true);
    if (!sm_override_all(config, variant->values, error))
        return sm_fail_at(error, "vary: ");
    for (guint i = 0; i < fields->assignments->len; i++)
        if (!sm_override(config, fields->assignments->pdata[i], error))
            return false;
    g_autofree char *data = sm_path_from(fields->folder, fields->data ? fields->data : "");
    anchor_model(config, fields->folder);
    anchor_data(config, data);
    return true;
}

/* The names are those of the first variant. */
static bool read_task_names(SmExperiment *experiment, GError **error) {
    const cJSON *config = g_array_index(experiment->variants, SmVariant, 0).config, *task;
    const cJSON *tasks = sm_json_get(config, "tasks");
    if (!cJSON_IsObject(tasks) || !tasks->child || cJSON_GetArraySize(tasks) > SM_MAX_TASKS)
        return sm_bad_input(error, "base: \"tasks\" must be an object with 1 to %d tasks",
                            SM_MAX_TASKS);
    size_t n_tasks = 0;
    cJSON_ArrayForEach (task, tasks) {
        if (cJSON_IsString(sm_json_get(task, "train")))
            experiment->trainable |= sm_task_set_of(n_tasks);
        experiment->task_names[n_tasks++] = task->string;
    }
    return true;
}

static bool check_select(const Fields *fields, GError **error) {
    const cJSON *over = sm_json_get(fields->select, "over"), *key;
    if (!cJSON_IsArray(over) || cJSON_GetArraySize(fields->select) != 1)
        return sm_bad_input(error, "expected {\"over\": [KEY...]}, with keys of \"vary\"");
    cJSON_ArrayForEach (key, over)
        if (!cJSON_IsString(key) || !sm_json_get(fields->vary, key->valuestring))
            return sm_bad_input(error, "'%s' is no key of \"vary\"",
                                cJSON_IsString(key) ? key->valuestring : "");
    return true;
}

static bool find_against(const Fields *fields, SmExperiment *experiment, GError **error) {
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    for (guint i = 0; i < experiment->variants->len; i++)
        g_ptr_array_add(labels, g_array_index(experiment->variants, SmVariant, i).label);
    if (labels->len < 2)
        return sm_bad_input(error, "it names a variant, but nothing is varied");
    experiment->against = sm_name_index((const char *const *)labels->pdata, labels->len,
                                        fields->against, "variant", error);
    return experiment->against >= 0;
}

static bool read_variants(const Fields *fields, SmExperiment *experiment, GError **error) {
    g_autoptr(cJSON) base = read_base(fields, error);
    if (!base)
        return sm_fail_at(error, "base: ");
    if (!sm_override_all(base, fields->set, error))
        return sm_fail_at(error, "set: ");
    if ((experiment->selects = fields->select) && !check_select(fields, error))
        return sm_fail_at(error, "select: ");
    if (!(experiment->variants =
              sm_variants_read(fields->vary, sm_json_get(fields->select, "over"), error)))
        return false;
    if (fields->against && !find_against(fields, experiment, error))
        return sm_fail_at(error, "against: ");
    size_t n_bytes = 0;
    for (guint i = 0; i < experiment->variants->len; i++) {
        SmVariant *variant = &g_array_index(experiment->variants, SmVariant, i);
        if (!complete_variant(fields, base, variant, error) ||
            !sm_variants_count_bytes(variant->config, &n_bytes, error))
            return false;
    }
    return read_task_names(experiment, error) && sm_variants_check(experiment->variants, error);
}

static void clear_target(void *data) {
    SmTarget *target = data;
    g_array_unref(target->auxiliary);
    g_free(target->labels);
}

/* For an object with a member for each of some tasks. */
static bool check_task_keys(const SmExperiment *experiment, const cJSON *object, GError **error) {
    const cJSON *member;
    cJSON_ArrayForEach (member, object)
        if (cJSON_IsObject(object) &&
            sm_task_index(experiment->task_names, member->string, error) < 0)
            return sm_fail_at(error, "%s: ", object->string);
    return true;
}

static bool add_target(const Fields *fields, SmExperiment *experiment, const char *name,
                       GError **error) {
    const cJSON *labels = sm_json_get(fields->labels, name);
    if (!cJSON_IsObject(fields->labels) || (labels && !cJSON_IsString(labels)))
        return sm_bad_input(error, "\"labels\" must be an object with a path for each target");
    g_autofree char *data = sm_path_from(fields->folder, fields->data ? fields->data : "");
    SmTarget target = {(size_t)sm_task_index(experiment->task_names, name, NULL),
                       g_array_new(FALSE, FALSE, sizeof(SmTaskSet)),
                       labels ? sm_path_from(data, labels->valuestring) : NULL};
    g_array_append_val(experiment->targets, target);
    return sm_auxiliary_read(experiment, fields->auxiliary, &target, error) ||
           sm_fail_at(error, "auxiliary: ");
}

static bool read_targets(const Fields *fields, SmExperiment *experiment, GError **error) {
    experiment->targets = g_array_new(FALSE, FALSE, sizeof(SmTarget));
    g_array_set_clear_func(experiment->targets, clear_target);
    if (!sm_task_set_read(experiment, fields->targets, &experiment->target_tasks, error))
        return sm_fail_at(error, "targets: ");
    if (!experiment->target_tasks ||
        __builtin_popcountll(experiment->target_tasks) != cJSON_GetArraySize(fields->targets))
        return sm_bad_input(error, "\"targets\" must name one or more tasks, each once");
    if (!check_task_keys(experiment, fields->auxiliary, error) ||
        !check_task_keys(experiment, fields->labels, error))
        return false;
    const cJSON *name;
    cJSON_ArrayForEach (name, fields->targets)
        if (!add_target(fields, experiment, name->valuestring, error))
            return false;
    return true;
}

static bool read_training(const cJSON *word, bool *trainings, GError **error) {
    int way = sm_name_index(sm_role_names + SM_ROLE_JOINT, SM_N_ROLES - SM_ROLE_JOINT,
                            cJSON_IsString(word) ? word->valuestring : "", "\"training\"", error);
    if (way >= 0)
        trainings[SM_ROLE_JOINT + way] = true;
    return way >= 0;
}

static bool read_trainings(const cJSON *json, bool *trainings, GError **error) {
    if (!cJSON_IsArray(json) || !json->child)
        return read_training(json, trainings, error);
    const cJSON *word;
    cJSON_ArrayForEach (word, json)
        if (!read_training(word, trainings, error))
            return false;
    return true;
}

static bool read_seeds(const cJSON *json, SmExperiment *experiment, GError **error) {
    GArray *seeds = experiment->seeds = g_array_new(FALSE, FALSE, sizeof(int64_t));
    if (!cJSON_IsArray(json) || !json->child || cJSON_GetArraySize(json) > SM_MAX_SEEDS)
        return sm_bad_input(error, "\"seeds\" must be a list of 1 to %d numbers", SM_MAX_SEEDS);
    const cJSON *item;
    cJSON_ArrayForEach (item, json) {
        double value = cJSON_GetNumberValue(item);
        if (!(value >= 0 && value <= UINT32_MAX && value == floor(value)))
            return sm_bad_input(error, "\"seeds\" must be whole numbers from 0 to %u", UINT32_MAX);
        int64_t seed = (int64_t)value;
        for (guint i = 0; i < seeds->len; i++)
            if (g_array_index(seeds, int64_t, i) == seed)
                return sm_bad_input(error, "\"seeds\" holds %.0f twice", value);
        g_array_append_val(seeds, seed);
    }
    return true;
}

static bool check_size(const SmExperiment *experiment, GError **error) {
    size_t n_trainings = 0, n_arms = 0;
    for (SmRole role = 0; role < SM_N_ROLES; role++)
        n_trainings += experiment->trainings[role];
    for (guint i = 0; i < experiment->targets->len; i++)
        n_arms += g_array_index(experiment->targets, SmTarget, i).auxiliary->len * n_trainings;
    size_t n_runs =
        n_arms * experiment->variants->len * experiment->seeds->len * (size_t)experiment->n_folds;
    return n_runs <= SM_MAX_SWEEP_RUNS ||
           sm_bad_input(error, "its %zu combinations are more than a sweep takes, %d", n_runs,
                        SM_MAX_SWEEP_RUNS);
}

static bool is_experiment_key(const char *assignment) {
    size_t n_bytes = strcspn(assignment, ".=");
    for (const SmSetting *key = keys; key->name; key++)
        if (strlen(key->name) == n_bytes && strncmp(key->name, assignment, n_bytes) == 0)
            return true;
    return false;
}

/* The variants' labels would name values that they do not have. */
static bool check_not_varied(const Fields *fields, GError **error) {
    for (guint i = 0; i < fields->assignments->len; i++) {
        const char *assignment = fields->assignments->pdata[i];
        g_autofree char *key = g_strndup(assignment, strcspn(assignment, "="));
        if (cJSON_IsArray(sm_json_get(fields->vary, key)))
            return sm_bad_input(error, "\"%s\" is varied; change its list in \"vary\" instead",
                                key);
    }
    return true;
}

static bool assign(cJSON *json, const char *assignment, GError **error) {
    if (g_str_has_prefix(assignment, "first_stage.epochs=")) /* which "steps" would outrank */
        cJSON_DeleteItemFromObjectCaseSensitive(sm_json_get(json, "first_stage"), "steps");
    return sm_settings_assign(json, assignment, error);
}

static bool check_first_stage(const cJSON *json, GError **error) {
    return sm_settings_check_keys(json, (const SmSetting *[]){sm_stage_keys, NULL}, error) &&
           (!sm_json_get(json, "train_on") || sm_bad_input(error, SM_NOT_TRAIN_ON));
}

static bool read_fields(Fields *fields, cJSON *json, const char *const *assignments,
                        GError **error) {
    if (!sm_check_format_version(sm_json_get_number(json, "format_version"), SM_EXPERIMENT_VERSION,
                                 error))
        return false;
    if (sm_json_get(json, "tasks"))
        return sm_bad_input(error, "this is a config; an experiment names one as its \"base\"");
    for (; assignments && *assignments; assignments++)
        if (!is_experiment_key(*assignments))
            g_ptr_array_add(fields->assignments, (char *)*assignments);
        else if (!assign(json, *assignments, error))
            return false;
    return sm_json_check_unique_keys(json, error) &&
           sm_settings_check_keys(json, (const SmSetting *[]){keys, NULL}, error) &&
           sm_settings_read(keys, json, NULL, fields, fields->experiment.json, error) &&
           check_not_varied(fields, error);
}

static bool read_experiment(SmExperiment *experiment, cJSON *json, const char *const *assignments,
                            GError **error) {
    g_autofree char *folder = folder_of(experiment->path);
    g_autoptr(GPtrArray) for_configs = g_ptr_array_new();
    Fields fields = {.experiment = *experiment, .folder = folder, .assignments = for_configs};
    if (!read_fields(&fields, json, assignments, error))
        return false;
    *experiment = fields.experiment;
    if (!experiment->title) {
        g_autofree char *name = g_filename_display_basename(experiment->path);
        if (g_str_has_suffix(name, ".json"))
            *strrchr(name, '.') = '\0';
        experiment->title = cJSON_AddStringToObject(experiment->json, "name", name)->valuestring;
    }
    if (!check_first_stage(experiment->first_stage, error))
        return sm_fail_at(error, "first_stage: ");
    return read_variants(&fields, experiment, error) && read_targets(&fields, experiment, error) &&
           read_trainings(fields.training, experiment->trainings, error) &&
           read_seeds(fields.seeds, experiment, error) && check_size(experiment, error);
}

SmExperiment *sm_experiment_read(const char *path, const char *const *assignments, GError **error) {
    g_autoptr(cJSON) json = sm_json_read_settings(path, error);
    if (!json)
        return NULL;
    g_autoptr(SmExperiment) experiment = g_new(SmExperiment, 1);
    *experiment = (SmExperiment){
        .path = path, .n_folds = 1, .against = SM_NO_INDEX, .json = cJSON_CreateObject()};
    if (!read_experiment(experiment, json, assignments, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&experiment);
}

void sm_experiment_free(SmExperiment *experiment) {
    if (!experiment)
        return;
    g_clear_pointer(&experiment->targets, g_array_unref);
    g_clear_pointer(&experiment->variants, g_array_unref);
    g_clear_pointer(&experiment->seeds, g_array_unref);
    cJSON_Delete(experiment->json);
    g_free(experiment);
}

const char **sm_experiment_names(const SmExperiment *experiment, SmTaskSet set) {
    const char **names = g_new0(const char *, (size_t)__builtin_popcountll(set) + 1);
    for (size_t task = 0, n = 0; task < SM_MAX_TASKS; task++)
        if (set & sm_task_set_of(task))
            names[n++] = experiment->task_names[task];
    return names;
}
