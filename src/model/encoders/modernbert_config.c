#include "model/encoders/modernbert_config.h"

#include "model/encoders/config_keys.h"

static const struct {
    const char *name;      /* in "layer_types" and "rope_parameters" */
    const char *theta_key; /* of transformers 4 */
    float usual_theta;
} scopes[] = {[SM_SCOPE_GLOBAL] = {"full_attention", "global_rope_theta", 160000},
              [SM_SCOPE_LOCAL] = {"sliding_attention", "local_rope_theta", 10000}};

/* transformers writes null for a setting that was left out. */
static bool read_sizes(const cJSON *json, SmModernBertConfig *config, GError **error) {
    size_t span = 128;
    if (sm_json_get(json, "local_attention") &&
        !sm_key_size(json, "local_attention", 2, 1 << 20, &span, error))
        return false;
    config->reach = span / 2;
    return sm_key_size(json, "vocab_size", 1, 1 << 24, &config->n_words, error) &&
           sm_key_size(json, "max_position_embeddings", 4, 1 << 16, &config->n_positions, error) &&
           sm_key_size(json, "num_hidden_layers", 1, SM_MODERNBERT_MAX_LAYERS, &config->n_layers,
                       error) &&
           sm_key_size(json, "hidden_size", 1, 1 << 14, &config->hidden_size, error) &&
           sm_key_size(json, "num_attention_heads", 1, 1 << 10, &config->n_heads, error) &&
           sm_key_size(json, "intermediate_size", 1, 1 << 15, &config->intermediate_size, error) &&
           (config->hidden_size % (2 * config->n_heads) == 0 ||
            sm_bad_input(error,
                         "\"hidden_size\" %zu is no multiple of twice \"num_attention_heads\" %zu",
                         config->hidden_size, config->n_heads));
}

static bool read_layer_types(const cJSON *types, SmModernBertConfig *config, GError **error) {
    if (!cJSON_IsArray(types) || (size_t)cJSON_GetArraySize(types) != config->n_layers)
        return sm_bad_input(error, "\"layer_types\" must list each of the %zu layers",
                            config->n_layers);
    SmScope *next = config->scopes;
    const cJSON *type;
    cJSON_ArrayForEach (type, types) {
        const char *name = cJSON_GetStringValue(type);
        bool is_local = g_strcmp0(name, scopes[SM_SCOPE_LOCAL].name) == 0;
        if (!is_local && g_strcmp0(name, scopes[SM_SCOPE_GLOBAL].name) != 0)
            return sm_bad_input(error, "\"layer_types\" may hold only '%s' and '%s'",
                                scopes[SM_SCOPE_GLOBAL].name, scopes[SM_SCOPE_LOCAL].name);
        *next++ = is_local ? SM_SCOPE_LOCAL : SM_SCOPE_GLOBAL;
    }
    return true;
}

static bool read_scopes(const cJSON *json, SmModernBertConfig *config, GError **error) {
    if (sm_json_given(json, "layer_types"))
        return read_layer_types(sm_json_given(json, "layer_types"), config, error);
    size_t period = 3;
    if (sm_json_get(json, "global_attn_every_n_layers") &&
        !sm_key_size(json, "global_attn_every_n_layers", 1, INT32_MAX, &period, error))
        return false;
    for (size_t i = 0; i < config->n_layers; i++)
        config->scopes[i] = i % period ? SM_SCOPE_LOCAL : SM_SCOPE_GLOBAL;
    return true;
}

static bool check_rope_type(const cJSON *rope, GError **error) {
    return (!rope || cJSON_IsObject(rope) ||
            sm_bad_input(error, "\"%s\" must be an object", rope->string)) &&
           sm_key_require_if_given(rope, "rope_type", "default", error) &&
           sm_key_require_if_given(rope, "type", "default", error);
}

static bool read_theta(const cJSON *json, SmScope scope, float *theta, GError **error) {
    const cJSON *all = sm_json_given(json, "rope_parameters"),
                *rope = sm_json_given(all, scopes[scope].name);
    if (!check_rope_type(all, error) || !check_rope_type(rope, error))
        return false;
    const cJSON *member = sm_json_get(rope, "rope_theta");
    if (!member)
        member = sm_json_get(json, scopes[scope].theta_key);
    double value = member ? cJSON_GetNumberValue(member) : scopes[scope].usual_theta;
    if (member && !(value >= 1 && value <= 1e12))
        return sm_bad_input(error, "\"%s\" must be a number from 1 to 1e12", member->string);
    *theta = (float)value;
    return true;
}

bool sm_modernbert_config_read(const cJSON *json, SmModernBertConfig *config, GError **error) {
    *config = (SmModernBertConfig){0};
    return read_sizes(json, config, error) && read_scopes(json, config, error) &&
           check_rope_type(sm_json_given(json, "rope_scaling"), error) &&
           read_theta(json, SM_SCOPE_GLOBAL, &config->thetas[SM_SCOPE_GLOBAL], error) &&
           read_theta(json, SM_SCOPE_LOCAL, &config->thetas[SM_SCOPE_LOCAL], error) &&
           sm_key_fraction(json, "norm_eps", 1e-5f, &config->epsilon, error) &&
           sm_key_flag(json, "norm_bias", &config->norm_bias, error) &&
           sm_key_flag(json, "attention_bias", &config->attention_bias, error) &&
           sm_key_flag(json, "mlp_bias", &config->mlp_bias, error) &&
           sm_key_flag(json, "classifier_bias", &config->classifier_bias, error) &&
           sm_key_fraction(json, "embedding_dropout", 0, &config->embedding_dropout, error) &&
           sm_key_fraction(json, "attention_dropout", 0, &config->attention_dropout, error) &&
           sm_key_fraction(json, "mlp_dropout", 0, &config->mlp_dropout, error) &&
           sm_key_fraction(json, "classifier_dropout", 0, &config->classifier_dropout, error) &&
           sm_key_require_if_given(json, "hidden_activation", "gelu", error) &&
           sm_key_require_if_given(json, "classifier_activation", "gelu", error);
}
