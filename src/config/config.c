#include "config/config.h"

#include "base/json_edit.h"
#include "base/log.h"
#include "base/lookup.h"
#include "base/paths.h"
#include "config/encoder.h"
#include "config/preset.h"
#include "config/stage.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_STAGES = 256, MAX_NAME_BYTES = 100 };

const char *const sm_split_names[SM_N_SPLITS] = {"train", "dev", "test"};

typedef struct {
    SmConfig config;
    int64_t version;
    const char *encoder, *preset;
    const cJSON *sizes, *tasks, *stages, *provenance;
} Fields;

static const char *const head_kinds[] = {"shared", "per_task", NULL};

static const char *const float_dtypes[] = {"fp32", "bf16", NULL};

#define AT(field) offsetof(Fields, field)
static const SmSetting run_keys[] = {
    {"format_version", SM_SETTING_INTEGER, AT(version), "1", 1, SM_CONFIG_VERSION, NULL},
    {"model", SM_SETTING_STRING, .offset = AT(config.model)},
    {"encoder", SM_SETTING_STRING, AT(encoder), .fallback = "\"bert\""},
    {"preset", SM_SETTING_STRING, AT(preset), .fallback = SM_UNSET},
    {"drqa", SM_SETTING_JSON, AT(sizes), .fallback = SM_UNSET},
    {"qanet", SM_SETTING_JSON, AT(sizes), .fallback = SM_UNSET},
    {"word_vectors", SM_SETTING_STRING, AT(config.word_vectors), .fallback = SM_UNSET},
    {"weight_averaging", SM_SETTING_NUMBER, AT(config.weight_averaging), SM_UNSET, 0, 1, NULL},
    {"mark_tokens", SM_SETTING_BOOLEAN, AT(config.mark_tokens), .fallback = SM_UNSET},
    {"precision", SM_SETTING_CHOICE, AT(config.precision), SM_UNSET, .choices = sm_precision_names},
    {"gradient_precision", SM_SETTING_CHOICE, AT(config.gradient_precision), SM_UNSET,
     .choices = float_dtypes},
    {"tasks", SM_SETTING_JSON, .offset = AT(tasks)},
    {"heads", SM_SETTING_CHOICE, AT(config.heads), "\"shared\"", .choices = head_kinds},
    {"eval_at_start", SM_SETTING_BOOLEAN, AT(config.eval_at_start), .fallback = "false"},
    {"reproducible", SM_SETTING_BOOLEAN, AT(config.reproducible), .fallback = "false"},
    {"reproducible_chunks", SM_SETTING_INTEGER, AT(config.reproducible_chunks), "4", 1, 65536,
     NULL},
    {"reproducible_tiles", SM_SETTING_INTEGER, AT(config.reproducible_tiles), "4", 1, 4096, NULL},
    {"chunk_tokens", SM_SETTING_INTEGER, AT(config.chunk_tokens), "2304", 1, 1 << 20, NULL},
    {"threads", SM_SETTING_INTEGER, AT(config.threads), "null", 1, SM_MAX_THREADS, NULL},
    {"time_budget", SM_SETTING_NUMBER, AT(config.time_budget), "null", 1e-3, 1e9, NULL},
    {"timeout", SM_SETTING_NUMBER, AT(config.timeout), "900", 1, 1e7, NULL},
    {"keep_checkpoints", SM_SETTING_INTEGER, AT(config.keep_checkpoints), "2", 1, 1e6, NULL},
    {"stages", SM_SETTING_JSON, AT(stages), .fallback = "null"},
    {"provenance", SM_SETTING_JSON, AT(provenance), .fallback = "null"}, /* a run folder's */
    {0},
};

/* Makes the string member an absolute path, in place. */
static const char *resolve_path(cJSON *object, const char *key, const char *folder) {
    cJSON *member = sm_json_get(object, key);
    g_autofree char *path = sm_path_from(folder, member->valuestring);
    g_autofree char *real = realpath(path, NULL);
    return cJSON_SetValuestring(member, real ? real : path);
}

/* A task's name becomes part of file names. */
static bool check_task_name(const char *name, GError **error) {
    bool is_plain = *name && *name != '.' && strlen(name) <= MAX_NAME_BYTES;
    for (const char *c = name; *c; c++)
        is_plain &= *c != '/' && !g_ascii_iscntrl(*c);
    return is_plain || sm_bad_input(error,
                                    "a task's name has 1 to %d bytes, no '/' or control "
                                    "character, and no '.' at the start",
                                    MAX_NAME_BYTES);
}

static bool read_task(const cJSON *json, const char *folder, SmTask *task, cJSON *tasks,
                      GError **error) {
    typedef struct {
        SmTask task;
        const char *kind;
    } TaskFields;
#define TASK_AT(field) offsetof(TaskFields, field)
    static const SmSetting keys[] = {
        {"kind", SM_SETTING_STRING, .offset = TASK_AT(kind)},
        {"train", SM_SETTING_STRING, TASK_AT(task.paths[SM_SPLIT_TRAIN]), .fallback = "null"},
        {"dev", SM_SETTING_STRING, TASK_AT(task.paths[SM_SPLIT_DEV]), .fallback = "null"},
        {"test", SM_SETTING_STRING, TASK_AT(task.paths[SM_SPLIT_TEST]), .fallback = "null"},
        {"eval_limit", SM_SETTING_INTEGER, TASK_AT(task.eval_limit), "null", 1, 1e12, NULL},
        {0},
    };
    TaskFields fields = {0};
    cJSON *resolved = cJSON_AddObjectToObject(tasks, json->string);
    if (!check_task_name(json->string, error) ||
        !sm_settings_check_keys(json, (const SmSetting *[]){keys, NULL}, error) ||
        !sm_settings_read(keys, json, NULL, &fields, resolved, error))
        return false;
    *task = fields.task;
    task->name = resolved->string;
    for (SmSplit split = 0; split < SM_N_SPLITS; split++)
        if (task->paths[split])
            task->paths[split] = resolve_path(resolved, sm_split_names[split], folder);
    task->kind = sm_kind_find(fields.kind, error);
    return task->kind;
}

static bool read_tasks(SmConfig *config, const cJSON *json, const char *folder, GError **error) {
    if (!cJSON_IsObject(json) || !json->child || cJSON_GetArraySize(json) > SM_MAX_TASKS)
        return sm_bad_input(error, "\"tasks\" must be an object with 1 to %d tasks", SM_MAX_TASKS);
    cJSON *resolved = cJSON_CreateObject();
    cJSON_ReplaceItemInObjectCaseSensitive(config->resolved, "tasks", resolved);
    const cJSON *member;
    cJSON_ArrayForEach (member, json) {
        SmTask *task = &config->tasks[config->n_tasks];
        if (!read_task(member, folder, task, resolved, error))
            return sm_fail_at(error, "tasks.%s: ", member->string);
        config->task_names[config->n_tasks++] = task->name;
        const char **names = sm_kind_is_document(task->kind) ? config->document_task_names
                                                             : config->question_task_names;
        names[g_strv_length((char **)names)] = task->name;
    }
    return true;
}

static bool check_keys(const cJSON *json, const SmSetting *const *tables, GError **error) {
    if (sm_json_get(json, "doc_stride"))
        return sm_bad_input(error,
                            "\"doc_stride\" is the step between windows in BERT's first scripts, "
                            "but their overlap in run_qa.py; set the step as \"window_step\"");
    if (sm_json_get(json, "base") && sm_json_get(json, "targets"))
        return sm_bad_input(error, "this is an experiment; run it with `spanmix sweep`");
    return sm_settings_check_keys(json, tables, error);
}

static bool read_stages(SmConfig *config, const cJSON *json, GError **error) {
    const cJSON *stages = sm_json_get(json, "stages");
    cJSON_DeleteItemFromObjectCaseSensitive(config->resolved, "stages");
    if (!stages || cJSON_IsNull(stages)) {
        config->stages = g_new0(SmStage, 1);
        config->n_stages = 1;
        return sm_stage_read(NULL, json, config, config->stages, config->resolved, error);
    }
    if (!cJSON_IsArray(stages) || !stages->child || cJSON_GetArraySize(stages) > MAX_STAGES)
        return sm_bad_input(error, "\"stages\" must be an array of 1 to %d objects", MAX_STAGES);
    config->stages = g_new0(SmStage, (size_t)cJSON_GetArraySize(stages));
    cJSON *list = cJSON_AddArrayToObject(config->resolved, "stages");
    const cJSON *stage;
    cJSON_ArrayForEach (stage, stages) {
        cJSON *resolved = sm_json_append_object(list);
        if (!check_keys(stage, (const SmSetting *[]){sm_stage_keys, NULL}, error) ||
            !sm_stage_read(stage, json, config, &config->stages[config->n_stages], resolved, error))
            return sm_fail_at(error, "stages.%zu: ", config->n_stages);
        config->n_stages++;
    }
    return true;
}

/* Stating the default leaves no trace, so it continues a run that did not state it. */
static bool check_precision(SmConfig *config, GError **error) {
    if (config->precision == SM_PRECISION_FP32)
        cJSON_DeleteItemFromObjectCaseSensitive(config->resolved, "precision");
    if (config->gradient_precision == SM_FP32)
        cJSON_DeleteItemFromObjectCaseSensitive(config->resolved, "gradient_precision");
    else if (config->reproducible)
        return sm_bad_input(
            error,
            "\"reproducible\" sums gradients exactly, so \"gradient_precision\" must be fp32");
    return config->precision != SM_PRECISION_INT8 ||
           sm_bad_input(error,
                        "\"precision\" must be fp32, bf16 or auto; int8 is for `spanmix predict`");
}

static bool check_lengths(SmConfig *config, bool states_chunk_tokens, GError **error) {
    size_t max_length = sm_config_max_length(config);
    if (!states_chunk_tokens && (size_t)config->chunk_tokens < max_length) {
        config->chunk_tokens = (int64_t)max_length;
        cJSON_SetNumberHelper(sm_json_get(config->resolved, "chunk_tokens"), (double)max_length);
    }
    if ((size_t)config->chunk_tokens < max_length)
        return sm_bad_input(error, "\"chunk_tokens\" must be at least \"max_length\", %zu",
                            max_length);
    if (!*config->document_task_names)
        return true;
    if (config->training->reads_words)
        return sm_bad_input(error, "task '%s': %s cannot carry a document head",
                            *config->document_task_names, config->training->name);
    for (SmStage *stage = config->stages; stage < config->stages + config->n_stages; stage++) {
        if (stage->passage_tokens == 0)
            stage->passage_tokens = config->chunk_tokens;
        if (stage->passage_tokens < stage->windowing.max_length ||
            stage->passage_tokens > config->chunk_tokens)
            return sm_bad_input(error,
                                "\"passage_tokens\" must lie between \"max_length\", %d, and "
                                "\"chunk_tokens\", %" G_GINT64_FORMAT,
                                stage->windowing.max_length, config->chunk_tokens);
        config->max_passage = MAX(config->max_passage, (size_t)stage->passage_tokens);
    }
    return true;
}

static bool read_config(SmConfig *config, cJSON *json, const char *folder, GError **error) {
    Fields fields = {.config = *config};
    if (!sm_check_format_version(sm_json_get_number(json, "format_version"), SM_CONFIG_VERSION,
                                 error) ||
        !sm_json_check_unique_keys(json, error) ||
        !check_keys(json, (const SmSetting *[]){run_keys, sm_stage_keys, NULL}, error) ||
        !sm_training_defaults_choose(json, &fields.config, error) ||
        !sm_preset_apply(json, fields.config.training, error) ||
        !sm_settings_read(run_keys, json, NULL, &fields, config->resolved, error))
        return false;
    *config = fields.config;
    bool states_chunk_tokens = cJSON_IsNumber(sm_json_get(json, "chunk_tokens"));
    cJSON_DeleteItemFromObjectCaseSensitive(config->resolved, "provenance");
    if (!sm_training_defaults_check_keys(config, error) || !check_precision(config, error))
        return false;
    if (config->word_vectors)
        config->word_vectors = resolve_path(config->resolved, "word_vectors", folder);

    g_autofree char *local_model = g_build_filename(folder, config->model, NULL);
    if (g_path_is_absolute(config->model) || config->model[0] == '.' ||
        !sm_path_is_absent(local_model))
        config->model = resolve_path(config->resolved, "model", folder);
    else if (g_file_test(config->model, G_FILE_TEST_IS_DIR))
        return sm_bad_input(error,
                            "\"model\": '%s' is in the working folder, but paths are relative "
                            "to the config",
                            config->model);
    return read_tasks(config, sm_json_get(json, "tasks"), folder, error) &&
           read_stages(config, json, error) && check_lengths(config, states_chunk_tokens, error);
}

/* The config in a staged run's folder has every key in every stage. */
static void warn_if_overridden(const cJSON *stages, const char *assignment) {
    g_autofree char *key = g_strndup(assignment, strcspn(assignment, ".="));
    bool is_overridden = cJSON_IsArray(stages) && stages->child;
    const cJSON *stage;
    cJSON_ArrayForEach (stage, stages)
        is_overridden &= sm_stage_overrides(stage, key);
    if (is_overridden)
        sm_warn("setting \"%s\" changes no stage, since each has its own; set \"stages.0.%s\" and "
                "so on",
                key, key);
}

bool sm_config_assign(cJSON *json, const char *assignment, GError **error) {
    static const char stages[] = "stages.";
    if (!sm_settings_assign(json, assignment, error))
        return false;
    warn_if_overridden(sm_json_get(json, "stages"), assignment);
    if (!g_regex_match_simple("^(stages\\.[0-9]+\\.)?epochs=", assignment, G_REGEX_RAW, 0))
        return true;
    if (g_str_has_prefix(assignment, stages))
        json = cJSON_GetArrayItem(sm_json_get(json, "stages"),
                                  (int)strtol(assignment + strlen(stages), NULL, 10));
    cJSON_DeleteItemFromObjectCaseSensitive(json, "steps");
    return true;
}

SmConfig *sm_config_new(cJSON *json, const char *folder, GError **error) {
    g_autoptr(SmConfig) config = g_new0(SmConfig, 1);
    config->resolved = cJSON_CreateObject();
    return read_config(config, json, folder, error) ? g_steal_pointer(&config) : NULL;
}

SmConfig *sm_config_read(const char *path, const char *const *assignments, GError **error) {
    g_autoptr(cJSON) json = sm_json_read_settings(path, error);
    if (!json)
        return NULL;
    for (; assignments && *assignments; assignments++)
        if (!sm_config_assign(json, *assignments, error))
            return NULL;
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    SmConfig *config = sm_config_new(json, folder, error);
    if (!config)
        g_prefix_error(error, "%s: ", path);
    return config;
}

void sm_config_free(SmConfig *config) {
    if (!config)
        return;
    cJSON_Delete(config->resolved);
    g_free(config->stages);
    g_free(config);
}

size_t sm_config_max_length(const SmConfig *config) {
    int32_t longest = 0;
    for (size_t i = 0; i < config->n_stages; i++)
        longest = MAX(longest, config->stages[i].windowing.max_length);
    return (size_t)longest;
}

size_t sm_config_max_example(const SmConfig *config) {
    return MAX(sm_config_max_length(config), config->max_passage);
}

size_t sm_config_max_batch(const SmConfig *config) {
    int64_t largest = 0;
    for (size_t i = 0; i < config->n_stages; i++)
        largest = MAX(largest, config->stages[i].batch_size);
    return (size_t)largest;
}

size_t sm_config_fixed_micro_batches(const SmConfig *config) {
    return config->reproducible ? (size_t)config->reproducible_chunks : 0;
}

bool sm_config_keeps_best(const SmConfig *config) {
    for (size_t i = 0; i < config->n_stages; i++)
        if (config->stages[i].keep_best.task >= 0)
            return true;
    return false;
}

bool sm_config_draws(const SmConfig *config, size_t task) {
    for (size_t i = 0; i < config->n_stages; i++)
        if (config->stages[i].schedule.draws[task])
            return true;
    return false;
}

const char *const *sm_config_heads(const SmConfig *config) {
    return config->heads == SM_HEADS_PER_TASK ? config->question_task_names
                                              : config->task_names + config->n_tasks;
}

int32_t sm_config_head_of(const SmConfig *config, size_t task) {
    bool is_document = sm_kind_is_document(config->tasks[task].kind);
    int32_t n_before = 0;
    for (size_t t = 0; t < task; t++)
        n_before += sm_kind_is_document(config->tasks[t].kind) == is_document;
    return is_document || config->heads == SM_HEADS_PER_TASK ? n_before : 0;
}
