/* The shape of a BERT, from a Hugging Face config.json. */
#pragma once
#include "base/json.h"

typedef struct {
    size_t n_words, n_positions, n_segments;
    size_t n_layers, width, n_heads, inner_width;
    float epsilon, hidden_dropout, attention_dropout;
} SmBertConfig;

/* Refuses variants that would load but compute something else. */
bool sm_bert_config_read(const cJSON *json, SmBertConfig *config, GError **error);
