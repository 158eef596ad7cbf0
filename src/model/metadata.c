#include "model/metadata.h"

#include "base/lookup.h"
#include "text/context_rule.h"

enum { FORMAT_VERSION = 1 }; /* also of a file that states none */

static const char *const length_keys[SM_N_MODEL_LENGTHS] = {"max_length", "window_step",
                                                            "max_question", "max_answer"};

void sm_model_metadata_clear(SmModelMetadata *metadata) {
    g_strfreev(metadata->heads);
    g_strfreev(metadata->corpora);
    for (size_t i = 0; i < metadata->n_tasks; i++) {
        g_free(metadata->tasks[i].name);
        g_free(metadata->tasks[i].kind);
        g_free(metadata->tasks[i].context_rule);
    }
    g_free(metadata->tasks);
    *metadata = (SmModelMetadata){0};
}

const SmLearntTask *sm_model_metadata_task(const SmModelMetadata *metadata, const char *name) {
    for (size_t i = 0; i < metadata->n_tasks; i++)
        if (g_str_equal(metadata->tasks[i].name, name))
            return &metadata->tasks[i];
    return NULL;
}

static bool read_tasks(SmModelMetadata *metadata, const cJSON *tasks, GError **error) {
    if (tasks && !cJSON_IsObject(tasks))
        return sm_bad_input(error, "\"tasks\" must be an object");
    metadata->tasks = g_new0(SmLearntTask, (size_t)cJSON_GetArraySize(tasks));
    const cJSON *json;
    cJSON_ArrayForEach (json, tasks) {
        SmLearntTask *task = &metadata->tasks[metadata->n_tasks++];
        const cJSON *layers = sm_json_get(json, "layers");
        task->name = g_strdup(json->string);
        task->kind = g_strdup(cJSON_GetStringValue(sm_json_get(json, "kind")));
        task->abstains = cJSON_IsTrue(sm_json_get(json, "abstains"));
        task->context_rule = g_strdup(cJSON_GetStringValue(sm_json_get(json, "context_rule")));
        if (task->context_rule &&
            !sm_context_rule_parse(task->context_rule, NULL, &(SmContextRule){0}, error))
            return sm_fail_at(error, "tasks.%s: ", json->string);
        if (!task->kind)
            return sm_bad_input(error, "tasks.%s: \"kind\" must be a string", json->string);
        if (layers && !sm_layers_from_json(layers, &task->layers, error))
            return sm_fail_at(error, "tasks.%s: ", json->string);
    }
    return true;
}

static char **read_names(const cJSON *list) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    const cJSON *name;
    cJSON_ArrayForEach (name, list)
        if (cJSON_IsString(name))
            g_strv_builder_add(names, name->valuestring);
    return g_strv_builder_end(names);
}

static void add_names(cJSON *json, const char *key, char **names) {
    cJSON *list = cJSON_AddArrayToObject(json, key);
    for (char **name = names; name && *name; name++)
        cJSON_AddItemToArray(list, cJSON_CreateString(*name));
}

bool sm_model_metadata_read(SmModelMetadata *metadata, const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, SM_METADATA_FILE, NULL);
    g_autoptr(cJSON) json = NULL;
    *metadata = (SmModelMetadata){0};
    if (!sm_path_is_absent(path) && !(json = sm_json_read_settings(path, error)))
        return false;
    if (!sm_check_format_version(sm_json_get_number(json, "format_version"), FORMAT_VERSION, error))
        return sm_fail_at(error, "%s: ", path);
    for (size_t i = 0; i < SM_N_MODEL_LENGTHS; i++) {
        int64_t length = 0;
        if (sm_json_get(json, length_keys[i]) &&
            !sm_json_integer(json, length_keys[i], 1, INT32_MAX, &length, error))
            return sm_fail_at(error, "%s: ", path);
        metadata->lengths[i] = (int32_t)length;
    }
    const char *marks = cJSON_GetStringValue(sm_json_get(json, "marks"));
    int marking = marks ? sm_name_index(sm_marking_names, -1, marks, "place for marks", error) : 0;
    if (marking < 0)
        return sm_fail_at(error, "%s: ", path);
    metadata->marks = (SmMarking)marking;
    metadata->heads = read_names(sm_json_get(json, "heads"));
    metadata->corpora = read_names(sm_json_get(json, "corpora"));
    return read_tasks(metadata, sm_json_get(json, "tasks"), error) ||
           sm_fail_at(error, "%s: ", path);
}

/* A model that lists no tasks is taken for such a one. */
static bool has_only_plain_questions(const SmModelMetadata *metadata) {
    for (size_t i = 0; i < metadata->n_tasks; i++)
        if (!g_str_equal(metadata->tasks[i].kind, "squad") || metadata->tasks[i].abstains ||
            metadata->tasks[i].context_rule)
            return false;
    return true;
}

bool sm_model_metadata_write(const SmModelMetadata *metadata, const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, SM_METADATA_FILE, NULL);
    g_autoptr(cJSON) json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "format_version", FORMAT_VERSION);
    for (size_t i = 0; i < SM_N_MODEL_LENGTHS; i++)
        if (metadata->lengths[i])
            cJSON_AddNumberToObject(json, length_keys[i], metadata->lengths[i]);
    if (metadata->marks != SM_MARKS_IN_QUESTION)
        cJSON_AddStringToObject(json, "marks", sm_marking_names[metadata->marks]);
    add_names(json, "heads", metadata->heads);
    if (metadata->corpora && *metadata->corpora)
        add_names(json, "corpora", metadata->corpora);
    cJSON *tasks =
        has_only_plain_questions(metadata) ? NULL : cJSON_AddObjectToObject(json, "tasks");
    for (size_t i = 0; tasks && i < metadata->n_tasks; i++) {
        const SmLearntTask *task = &metadata->tasks[i];
        cJSON *object = cJSON_AddObjectToObject(tasks, task->name);
        cJSON_AddStringToObject(object, "kind", task->kind);
        if (task->abstains)
            cJSON_AddTrueToObject(object, "abstains");
        if (task->context_rule)
            cJSON_AddStringToObject(object, "context_rule", task->context_rule);
        if (task->layers)
            cJSON_AddItemToObject(object, "layers", sm_layers_to_json(task->layers));
    }
    return sm_json_write(path, json, error);
}
