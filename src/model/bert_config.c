#include "model/bert_config.h"

#include <string.h>

static bool read_size(const cJSON *json, const char *key, int64_t min, int64_t max, size_t *size,
                      GError **error) {
    int64_t value;
    if (!sm_json_integer(json, key, min, max, &value, error))
        return false;
    *size = (size_t)value;
    return true;
}

static bool read_fraction(const cJSON *json, const char *key, float fallback, float *fraction,
                          GError **error) {
    const cJSON *member = sm_json_get(json, key);
    *fraction = member ? (float)cJSON_GetNumberValue(member) : fallback;
    return (*fraction >= 0 && *fraction < 1) ||
           sm_bad_input(error, "\"%s\" must be a number from 0 to below 1", key);
}

static bool require_if_given(const cJSON *json, const char *key, const char *supported,
                             GError **error) {
    const char *value = sm_json_get(json, key) ? sm_json_string(json, key, error) : supported;
    return value &&
           (strcmp(value, supported) == 0 ||
            sm_bad_input(error, "\"%s\" is '%s'; only '%s' is supported", key, value, supported));
}

bool sm_bert_config_read(const cJSON *json, SmBertConfig *config, GError **error) {
    if (!read_size(json, "vocab_size", 1, 1 << 24, &config->n_words, error) ||
        !read_size(json, "max_position_embeddings", 4, 1 << 16, &config->n_positions, error) ||
        !read_size(json, "type_vocab_size", 2, 1 << 10, &config->n_segments, error) ||
        !read_size(json, "num_hidden_layers", 1, 1 << 10, &config->n_layers, error) ||
        !read_size(json, "hidden_size", 1, 1 << 14, &config->width, error) ||
        !read_size(json, "num_attention_heads", 1, 1 << 10, &config->n_heads, error) ||
        !read_size(json, "intermediate_size", 1, 1 << 16, &config->inner_width, error) ||
        !read_fraction(json, "layer_norm_eps", 1e-12f, &config->epsilon, error) ||
        !read_fraction(json, "hidden_dropout_prob", 0.1f, &config->hidden_dropout, error) ||
        !read_fraction(json, "attention_probs_dropout_prob", 0.1f, &config->attention_dropout,
                       error) ||
        !require_if_given(json, "hidden_act", "gelu", error) ||
        !require_if_given(json, "position_embedding_type", "absolute", error))
        return false;
    if (cJSON_IsTrue(sm_json_get(json, "is_decoder")))
        return sm_bad_input(error, "\"is_decoder\" is true; only encoders are supported");
    return config->width % config->n_heads == 0 ||
           sm_bad_input(error, "\"hidden_size\" %zu is no multiple of \"num_attention_heads\" %zu",
                        config->width, config->n_heads);
}
