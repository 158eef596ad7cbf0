/* A Hugging Face model folder: config.json, the weights and the tokenizer's files. */
#pragma once
#include "data/tokenizer.h"
#include "model/encoder.h"

typedef struct {
    char *path;
    cJSON *config;
    SmTokenizer *tokenizer;
} SmModelFolder;

/* `model` is a folder or a hub id. Refuses an unsupported architecture, and a vocabulary that does
 * not fit the model. */
SmModelFolder *sm_model_folder_open(const char *model, GError **error);
void sm_model_folder_free(SmModelFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmModelFolder, sm_model_folder_free)

/* Fills weights[params.size]. A span head that the folder lacks starts from `seed`; where `seed`
 * is NULL it is an error. */
bool sm_model_folder_read_weights(const SmModelFolder *folder, const SmEncoder *encoder,
                                  const uint64_t *seed, float *weights, GError **error);

/* Writes a folder like `source` with these weights, and `settings` as spanmix.json. With a head
 * per task, transformers sees the first. */
bool sm_model_folder_write(const char *path, const SmModelFolder *source, const SmEncoder *encoder,
                           const float *weights, const cJSON *settings, GError **error);
