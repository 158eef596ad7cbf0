#include "model/folder.h"

#include "base/output.h"
#include "data/hub.h"
#include "model/weights/file.h"
#include "model/weights/safetensors.h"

#include <string.h>

#define WEIGHTS_FILE "model.safetensors"
#define OLDER_WEIGHTS_FILE "pytorch_model.bin"

/* Publishers pad the table to a round size. A larger gap means another model's vocabulary. */
enum { MAX_UNUSED_ROWS = 256 };

static bool check_vocabulary(const SmModelFolder *folder, size_t n_rows, GError **error) {
    size_t n_entries = sm_tokenizer_size(folder->tokenizer);
    return (n_entries <= n_rows && n_rows - n_entries <= MAX_UNUSED_ROWS) ||
           sm_bad_input(error,
                        "%s/vocab.txt: its %zu entries do not fit the model, whose config.json has "
                        "\"vocab_size\" %zu; use the vocabulary that the model was trained with",
                        folder->path, n_entries, n_rows);
}

SmModelFolder *sm_model_folder_open(const char *model, GError **error) {
    g_autoptr(SmModelFolder) folder = g_new0(SmModelFolder, 1);
    folder->path = sm_hub_resolve(model, error);
    if (!folder->path)
        return NULL;
    g_autofree char *config_path = g_build_filename(folder->path, "config.json", NULL);
    folder->config = sm_json_read(config_path, error);
    if (!folder->config)
        return NULL;
    g_autoptr(SmEncoder) encoder = sm_encoder_new(folder->config, (const char *[]){NULL}, error);
    if (!encoder) {
        g_prefix_error(error, "%s: ", config_path);
        return NULL;
    }
    folder->tokenizer = sm_tokenizer_load(folder->path, error);
    if (!folder->tokenizer || !check_vocabulary(folder, encoder->vocabulary_size, error))
        return NULL;
    return g_steal_pointer(&folder);
}

void sm_model_folder_free(SmModelFolder *folder) {
    if (!folder)
        return;
    g_free(folder->path);
    cJSON_Delete(folder->config);
    sm_tokenizer_free(folder->tokenizer);
    g_free(folder);
}

/* The file's name for the tensor, or NULL. A bare encoder is saved without the prefix, and the
 * first BERTs call LayerNorm's tensors gamma and beta. */
static char *find_stored_name(const SmWeightFile *file, const SmTensor *tensor,
                              const char *prefix) {
    g_autoptr(GString) old_name = g_string_new(tensor->name);
    g_string_replace(old_name, "LayerNorm.weight", "LayerNorm.gamma", 1);
    g_string_replace(old_name, "LayerNorm.bias", "LayerNorm.beta", 1);
    size_t skip = g_str_has_prefix(tensor->name, prefix) ? strlen(prefix) : 0;
    const char *names[] = {tensor->name, tensor->name + skip, old_name->str, old_name->str + skip,
                           tensor->fallback};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && sm_weight_file_has(file, names[i]))
            return g_strdup(names[i]);
    return NULL;
}

static char *find_weights(const char *folder, GError **error) {
    static const char *const names[] = {WEIGHTS_FILE, OLDER_WEIGHTS_FILE};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(folder, names[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    sm_bad_input(error, "%s: the folder has neither " WEIGHTS_FILE " nor " OLDER_WEIGHTS_FILE,
                 folder);
    return NULL;
}

bool sm_model_folder_read_weights(const SmModelFolder *folder, const SmEncoder *encoder,
                                  const uint64_t *seed, float *weights, GError **error) {
    g_autofree char *path = find_weights(folder->path, error);
    g_autoptr(SmWeightFile) file = path ? sm_weight_file_open(path, error) : NULL;
    if (!file)
        return false;
    for (size_t i = 0; i < encoder->params.tensors->len; i++) {
        const SmTensor *tensor = sm_params_tensor(&encoder->params, i);
        g_autofree char *name = find_stored_name(file, tensor, encoder->type->prefix);
        if (!name && tensor->fallback) {
            if (!seed)
                return sm_bad_input(error, "%s: the model has no span head (%s); train it first",
                                    path, tensor->fallback);
            sm_tensor_initialize(tensor, weights, *seed);
        } else if (!sm_weight_file_read(file, name ? name : tensor->name, tensor->n_rows,
                                        tensor->width, weights + tensor->offset, error)) {
            return false;
        }
    }
    return true;
}

static bool write_weights(const char *path, const SmParams *params, const float *weights,
                          GError **error) {
    g_autoptr(GArray) arrays = g_array_new(FALSE, FALSE, sizeof(SmNamedArray));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < params->tensors->len; i++) {
        const SmTensor *tensor = sm_params_tensor(params, i);
        const char *both[] = {tensor->name, tensor->fallback};
        for (size_t j = 0; j < 2; j++) {
            SmNamedArray array = {both[j], tensor->n_rows, tensor->width, weights + tensor->offset};
            if (array.name && g_hash_table_add(names, (char *)array.name))
                g_array_append_val(arrays, array);
        }
    }
    return sm_safetensors_write(path, (const SmNamedArray *)arrays->data, arrays->len, error);
}

static cJSON *saved_config(const cJSON *source, const SmEncoderType *type) {
    static const char *const outdated[] = {"_name_or_path", "architectures", "model_type",
                                           "dtype",         "torch_dtype",   "id2label",
                                           "label2id",      "num_labels",    "_num_labels"};
    cJSON *config = cJSON_Duplicate(source, true);
    for (size_t i = 0; i < G_N_ELEMENTS(outdated); i++)
        cJSON_DeleteItemFromObjectCaseSensitive(config, outdated[i]);
    cJSON_AddItemToObject(config, "architectures", cJSON_CreateStringArray(&type->architecture, 1));
    cJSON_AddStringToObject(config, "model_type", type->name);
    return config;
}

bool sm_model_folder_write(const char *path, const SmModelFolder *source, const SmEncoder *encoder,
                           const float *weights, const cJSON *settings, GError **error) {
    g_autoptr(SmOutput) output = sm_output_folder(path, error);
    if (!output)
        return false;
    const char *draft = sm_output_draft_path(output);
    g_autofree char *config_path = g_build_filename(draft, "config.json", NULL);
    g_autofree char *settings_path = g_build_filename(draft, "spanmix.json", NULL);
    g_autofree char *weights_path = g_build_filename(draft, WEIGHTS_FILE, NULL);
    g_autoptr(cJSON) config = saved_config(source->config, encoder->type);
    return sm_json_write(config_path, config, error) &&
           sm_json_write(settings_path, settings, error) &&
           sm_tokenizer_save(source->tokenizer, draft, error) &&
           write_weights(weights_path, &encoder->params, weights, error) &&
           sm_output_commit(output, error);
}
