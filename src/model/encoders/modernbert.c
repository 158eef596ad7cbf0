#include "model/encoders/modernbert.h"

#include "model/encoders/modernbert_config.h"
#include "model/layers/attention.h"
#include "model/layers/dropout.h"
#include "model/layers/embedding.h"
#include "model/layers/gelu.h"
#include "model/layers/linear.h"
#include "model/layers/rotary.h"
#include "model/layers/row_blocks.h"
#include "model/layers/rows.h"

#include <string.h>

/* A layer's bucket follows these, and the prediction head's comes last. */
enum { WORD_BUCKET, EMBEDDING_BUCKET, FIRST_LAYER_BUCKET };

/* The dropout sites within a layer. The attention heads take one each. */
enum { SITE_EMBEDDING, SITE_ATTENDED, SITE_GATED, SITE_SPAN_HEAD, SITE_FIRST_HEAD };
enum { SITES_PER_LAYER = 4096 };

/* 4,096 tokens in 12 heads make 96 tasks, each long enough to pay for packing its operands. */
enum { ATTENTION_PART_TOKENS = 512 };

/* In a micro-batch this large, activations outweigh the weights and their optimiser. A third of
 * them is `intermediate`, which the backward pass then computes again, for a tenth more work. */
enum { RECOMPUTING_TOKENS = 4096 };

/* A norm is computed along with the residual sum before it. So a layer here ends with the norm that
 * starts the next one, or with the model's final norm. The first layer starts with none. */
typedef struct {
    SmLinear qkv, attention_output, up, down;
    SmNorm mlp_norm, next_norm;
} Layer;

typedef struct {
    SmEncoder encoder;
    SmModernBertConfig config;
    SmEmbedding embedding;
    SmLinear dense; /* the prediction head's, like the norm */
    SmNorm head_norm;
    Layer layers[];
} ModernBert;

/* What a layer keeps for its backward pass, in the activation dtype; each array has a row per
 * token. The outputs of the gated GELU and of the norms are computed again rather than kept. */
typedef struct {
    SmAttentionState attention; /* the queries and keys are rotated */
    SmNormState mlp_norm, next_norm;
    SmValues intermediate; /* both halves, before the gated GELU */
} Activations;

typedef struct {
    SmAttention attention;
    SmRotary rotaries[SM_N_SCOPES];
    SmNormState embedding_norm, head_norm;
    float *embedded;
    SmValues dense_output; /* before GELU */
    uint32_t *row_keys;
    /* Scratch that all layers share. */
    float *stream;   /* the residual stream, which stays in fp32; at the end, the output */
    SmValues normed; /* the input of a branch */
    SmValues activated, d_branch, d_attention, d_wide;
    float *partials;
    bool recomputes;    /* all layers share one `intermediate` */
    Activations kept[]; /* by layer; without training, only the first */
} Workspace;

static SmLinear declare_linear(SmParams *params, size_t n_in, size_t n_out, bool has_bias,
                               const char *within, const char *part) {
    g_autofree char *name = g_strconcat(within, part, NULL);
    return sm_linear_packable(params, has_bias
                                          ? sm_linear_declare(params, n_in, n_out, name)
                                          : sm_linear_declare_unbiased(params, n_in, n_out, name));
}

static SmNorm declare_norm(SmParams *params, const SmModernBertConfig *config, const char *within,
                           const char *part) {
    g_autofree char *name = g_strconcat(within, part, NULL);
    return config->norm_bias
               ? sm_norm_declare(params, config->hidden_size, config->epsilon, name)
               : sm_norm_declare_unshifted(params, config->hidden_size, config->epsilon, name);
}

static SmEmbedding declare_embedding(SmParams *params, const SmModernBertConfig *config) {
    SmEmbedding embedding = {.width = config->hidden_size};
    sm_params_begin_bucket(params);
    embedding.words = sm_params_add(params, SM_TENSOR_WEIGHT, config->n_words, embedding.width,
                                    "model.embeddings.tok_embeddings.weight")
                          ->offset;
    sm_params_begin_bucket(params);
    embedding.norm = declare_norm(params, config, "model.embeddings.", "norm");
    return embedding;
}

static Layer declare_layer(SmParams *params, const SmModernBertConfig *config, size_t index) {
    g_autofree char *own = g_strdup_printf("model.layers.%zu.", index);
    g_autofree char *next = g_strdup_printf("model.layers.%zu.", index + 1);
    size_t width = config->hidden_size, inner = config->intermediate_size;
    Layer layer;
    sm_params_begin_bucket(params);
    layer.qkv = declare_linear(params, width, 3 * width, config->attention_bias, own, "attn.Wqkv");
    layer.attention_output =
        declare_linear(params, width, width, config->attention_bias, own, "attn.Wo");
    layer.mlp_norm = declare_norm(params, config, own, "mlp_norm");
    layer.up = declare_linear(params, width, 2 * inner, config->mlp_bias, own, "mlp.Wi");
    layer.down = declare_linear(params, inner, width, config->mlp_bias, own, "mlp.Wo");
    layer.next_norm = index + 1 < config->n_layers
                          ? declare_norm(params, config, next, "attn_norm")
                          : declare_norm(params, config, "model.", "final_norm");
    return layer;
}

/* A bare encoder, such as one for sentence embeddings, is published without it. */
static void declare_prediction_head(ModernBert *model, SmParams *params) {
    const SmModernBertConfig *config = &model->config;
    size_t width = config->hidden_size;
    guint n_before = params->tensors->len;
    sm_params_begin_bucket(params);
    model->dense = declare_linear(params, width, width, config->classifier_bias, "head.", "dense");
    model->head_norm = declare_norm(params, config, "head.", "norm");
    for (guint n = 1; n <= params->tensors->len - n_before; n++)
        sm_params_from_end(params, n)->fallback = sm_params_from_end(params, n)->name;
}

static SmCost cost_of(const SmModernBertConfig *config) {
    double width = (double)config->hidden_size, inner = (double)config->intermediate_size;
    double n_layers[SM_N_SCOPES] = {0};
    for (size_t i = 0; i < config->n_layers; i++)
        n_layers[config->scopes[i]]++;
    return (SmCost){.per_token =
                        width * ((double)config->n_layers * (8 * width + 6 * inner) + 2 * width),
                    .per_token_pair = n_layers[SM_SCOPE_GLOBAL] * 4 * width,
                    .per_near_pair = n_layers[SM_SCOPE_LOCAL] * 4 * width,
                    .max_near = 2 * (int32_t)config->reach + 1};
}

SmEncoder *sm_modernbert_create(const cJSON *json, G_GNUC_UNUSED const char *const *heads,
                                SmParams *params, GError **error) {
    SmModernBertConfig config;
    if (!sm_modernbert_config_read(json, &config, error))
        return NULL;
    ModernBert *model = g_malloc0(sizeof *model + config.n_layers * sizeof *model->layers);
    model->config = config;
    model->encoder = (SmEncoder){.vocabulary_size = config.n_words,
                                 .max_length = config.n_positions,
                                 .hidden_size = config.hidden_size,
                                 .cost = cost_of(&config)};
    model->embedding = declare_embedding(params, &config);
    for (size_t i = 0; i < config.n_layers; i++)
        model->layers[i] = declare_layer(params, &config, i);
    declare_prediction_head(model, params);
    return &model->encoder;
}

static void reserve_attention(const SmModernBertConfig *config, Workspace *work, SmArena *arena,
                              SmWorkspaceLimits limits) {
    size_t head_size = config->hidden_size / config->n_heads;
    size_t max_length = MIN(config->n_positions, limits.max_tokens);
    work->attention = (SmAttention){
        .n_heads = config->n_heads, .head_size = head_size, .part_tokens = ATTENTION_PART_TOKENS};
    sm_attention_reserve_scratch(&work->attention, arena, max_length, limits.n_threads);
    for (size_t scope = 0; scope < SM_N_SCOPES; scope++) {
        work->rotaries[scope] = (SmRotary){
            .n_heads = config->n_heads, .head_size = head_size, .theta = config->thetas[scope]};
        sm_rotary_reserve(&work->rotaries[scope], arena, max_length);
    }
}

static Activations reserve_layer(const SmModernBertConfig *config, const SmAttention *attention,
                                 SmArena *arena, size_t n, SmDtype dtype, const SmValues *shared) {
    Activations kept;
    kept.attention = sm_attention_reserve(attention, arena, n, dtype);
    kept.mlp_norm = sm_norm_reserve(arena, n, config->hidden_size, dtype);
    kept.intermediate =
        shared ? *shared : sm_arena_values(arena, n * 2 * config->intermediate_size, dtype);
    kept.next_norm = sm_norm_reserve(arena, n, config->hidden_size, dtype);
    return kept;
}

static void reserve_backward(const SmModernBertConfig *config, Workspace *work, SmArena *arena,
                             size_t n, SmDtype dtype) {
    size_t width = config->hidden_size, widest = MAX(3 * width, 2 * config->intermediate_size);
    work->embedded = sm_arena_floats(arena, n * width);
    work->dense_output = sm_arena_values(arena, n * width, dtype);
    work->head_norm = sm_norm_reserve(arena, n, width, dtype);
    work->d_branch = sm_arena_values(arena, n * width, dtype);
    work->d_attention = sm_arena_values(arena, n * width, dtype);
    work->d_wide = sm_arena_values(arena, n * widest, dtype);
    work->partials = sm_arena_floats(arena, sm_row_blocks(n) * widest);
}

void *sm_modernbert_reserve(const SmEncoder *encoder, SmArena *arena, SmWorkspaceLimits limits) {
    const SmModernBertConfig *config = &((const ModernBert *)encoder)->config;
    size_t n = limits.max_tokens, n_kept = limits.trains ? config->n_layers : 1;
    SmDtype dtype = sm_activation_dtype(limits.precision);
    Workspace *work = g_malloc0(sizeof *work + n_kept * sizeof *work->kept);
    reserve_attention(config, work, arena, limits);
    work->row_keys = sm_arena_take(arena, n, sizeof *work->row_keys);
    work->embedding_norm = sm_norm_reserve(arena, n, config->hidden_size, SM_FP32);
    work->stream = sm_arena_floats(arena, n * config->hidden_size);
    work->normed = sm_arena_values(arena, n * config->hidden_size, dtype);
    work->activated = sm_arena_values(arena, n * config->intermediate_size, dtype);
    work->recomputes = n >= RECOMPUTING_TOKENS;
    for (size_t i = 0; i < n_kept; i++)
        work->kept[i] = reserve_layer(config, &work->attention, arena, n, dtype,
                                      i > 0 && work->recomputes ? &work->kept->intermediate : NULL);
    if (limits.trains) {
        reserve_backward(config, work, arena, n, dtype);
        sm_attention_reserve_sums(&work->attention, arena, limits);
    } else { /* nothing is needed later, so these share the place of others */
        work->embedded = work->stream;
        work->head_norm = work->kept->mlp_norm;
        work->dense_output = work->head_norm.normal;
    }
    return work;
}

static float own_rate_at(const SmModernBertConfig *config, uint32_t site) {
    switch (site) {
    case SITE_EMBEDDING:
        return config->embedding_dropout;
    case SITE_GATED:
        return config->mlp_dropout;
    case SITE_SPAN_HEAD:
        return config->classifier_dropout;
    default:
        return config->attention_dropout;
    }
}

static SmDropout dropout_at(const ModernBert *model, const Workspace *work, const SmPass *pass,
                            size_t layer, uint32_t site) {
    float rate = pass->dropout < 0 ? own_rate_at(&model->config, site) : pass->dropout;
    return (SmDropout){.row_keys = work->row_keys,
                       .site = (uint32_t)layer * SITES_PER_LAYER + site,
                       .rate = pass->gradients ? rate : 0};
}

static const SmDropout NO_DROPOUT = {0};

static SmAttention attention_of(const ModernBert *model, const Workspace *work, size_t layer) {
    SmAttention attention = work->attention;
    attention.reach = model->config.scopes[layer] == SM_SCOPE_LOCAL ? model->config.reach : 0;
    return attention;
}

static SmValues first_operand(const ModernBert *model, const Workspace *work, const SmPass *pass,
                              size_t n) {
    return sm_rows_operand(pass, work->normed, work->embedded, n, model->config.hidden_size);
}

/* Writes the stream, and its norm for what follows. With no backward pass to come, all layers use
 * the first one's arrays. */
static void layer_forward(const ModernBert *model, Workspace *work, size_t index,
                          const SmPass *pass, const SmMicroBatch *batch) {
    const Layer *layer = &model->layers[index];
    const Activations *kept = &work->kept[pass->gradients ? index : 0];
    SmAttention attention = attention_of(model, work, index);
    float *stream = work->stream;
    size_t n = batch->n_tokens;

    sm_linear_forward(&layer->qkv, pass, kept->attention.qkv,
                      index ? work->normed : first_operand(model, work, pass, n), n);
    sm_rotary_forward(&work->rotaries[model->config.scopes[index]], pass, batch,
                      kept->attention.qkv);
    sm_attention_forward(&attention, pass, batch, kept->attention,
                         dropout_at(model, work, pass, index, SITE_FIRST_HEAD));
    sm_linear_forward(&layer->attention_output, pass, kept->mlp_norm.normal, kept->attention.out,
                      n);
    sm_prenorm_forward(&layer->mlp_norm, pass, kept->mlp_norm,
                       dropout_at(model, work, pass, index, SITE_ATTENDED), work->normed, stream,
                       index ? stream : work->embedded, n);

    sm_linear_forward(&layer->up, pass, kept->intermediate, work->normed, n);
    sm_gated_gelu_forward(pass, work->activated, kept->intermediate, n, layer->down.n_in,
                          dropout_at(model, work, pass, index, SITE_GATED));
    sm_linear_forward(&layer->down, pass, kept->next_norm.normal, work->activated, n);
    sm_prenorm_forward(&layer->next_norm, pass, kept->next_norm, NO_DROPOUT, work->normed, stream,
                       stream, n);
}

/* d_stream and d_normed come as the gradients of the layer's two outputs, and leave as those of the
 * layer before. The first layer has one input, whose whole gradient is left in d_stream. */
static void layer_backward(const ModernBert *model, const Workspace *work, size_t index,
                           const SmPass *pass, const SmMicroBatch *batch, float *d_stream,
                           float *d_normed) {
    const Layer *layer = &model->layers[index];
    const Activations *kept = &work->kept[index];
    SmAttention attention = attention_of(model, work, index);
    SmValues d_branch = work->d_branch, d_wide = work->d_wide, x = work->normed;
    float *partials = work->partials;
    size_t n = batch->n_tokens;

    sm_prenorm_backward(&layer->next_norm, pass, kept->next_norm, NO_DROPOUT, d_stream, d_branch,
                        d_normed, n, partials);
    sm_norm_output(&layer->mlp_norm, pass, kept->mlp_norm, x, n);
    if (work->recomputes && index + 1 < model->config.n_layers) /* the last one's is still there */
        sm_linear_forward(&layer->up, pass, kept->intermediate, x, n);
    sm_linear_backward_input(&layer->down, pass, work->activated, false, d_branch, n);
    sm_gated_gelu_backward(pass, d_wide, work->activated, kept->intermediate, n, layer->down.n_in,
                           dropout_at(model, work, pass, index, SITE_GATED));
    sm_linear_backward_weights(&layer->down, pass, d_branch, work->activated, n, partials);
    sm_linear_backward_weights(&layer->up, pass, d_wide, x, n, partials);
    sm_linear_backward_input(&layer->up, pass, sm_fp32(d_normed), false, d_wide, n);

    sm_prenorm_backward(&layer->mlp_norm, pass, kept->mlp_norm,
                        dropout_at(model, work, pass, index, SITE_ATTENDED), d_stream, d_branch,
                        d_normed, n, partials);
    sm_linear_backward_weights(&layer->attention_output, pass, d_branch, kept->attention.out, n,
                               partials);
    sm_linear_backward_input(&layer->attention_output, pass, work->d_attention, false, d_branch, n);
    sm_attention_backward(&attention, pass, batch, kept->attention,
                          dropout_at(model, work, pass, index, SITE_FIRST_HEAD), d_wide,
                          work->d_attention);
    sm_rotary_backward(&work->rotaries[model->config.scopes[index]], pass, batch, d_wide);
    if (index > 0)
        sm_norm_output(&layer[-1].next_norm, pass, kept[-1].next_norm, x, n);
    else
        x = first_operand(model, work, pass, n);
    sm_linear_backward_weights(&layer->qkv, pass, d_wide, x, n, partials);
    sm_linear_backward_input(&layer->qkv, pass, sm_fp32(index ? d_normed : d_stream), index == 0,
                             d_wide, n);
}

static void head_forward(const ModernBert *model, const Workspace *work, const SmPass *pass,
                         size_t n) {
    size_t width = model->config.hidden_size;
    sm_linear_forward(&model->dense, pass, work->dense_output, work->normed, n);
    sm_gelu_forward(pass, work->head_norm.normal, work->dense_output, n * width);
    sm_norm_forward(&model->head_norm, pass, work->head_norm, NO_DROPOUT, work->stream,
                    (SmValues){0}, NULL, n);
    sm_dropout_apply(pass, work->stream, n, width,
                     dropout_at(model, work, pass, 0, SITE_SPAN_HEAD));
}

/* Turns d from the output's gradient into that of the final norm, which `normed` still holds. */
static void head_backward(const ModernBert *model, const Workspace *work, const SmPass *pass,
                          size_t n, float *d) {
    size_t width = model->config.hidden_size;
    sm_dropout_apply(pass, d, n, width, dropout_at(model, work, pass, 0, SITE_SPAN_HEAD));
    sm_norm_backward(&model->head_norm, pass, work->head_norm, NO_DROPOUT, d, work->d_branch, n,
                     work->partials);
    sm_gelu_backward(pass, work->d_branch, work->head_norm.normal, work->dense_output, n * width);
    sm_linear_backward_weights(&model->dense, pass, work->d_branch, work->normed, n,
                               work->partials);
    sm_linear_backward_input(&model->dense, pass, sm_fp32(d), false, work->d_branch, n);
}

const float *sm_modernbert_forward(const SmEncoder *encoder, void *workspace, const SmPass *pass,
                                   const SmMicroBatch *batch) {
    const ModernBert *model = (const ModernBert *)encoder;
    Workspace *work = workspace;
    size_t n_layers = model->config.n_layers;
    sm_pass_await_weights(pass, WORD_BUCKET);
    sm_pass_await_weights(pass, EMBEDDING_BUCKET);
    if (pass->gradients)
        sm_dropout_keys(pass, batch, work->row_keys);
    sm_embedding_forward(&model->embedding, pass, batch, work->embedding_norm,
                         dropout_at(model, work, pass, 0, SITE_EMBEDDING), work->embedded);
    for (size_t i = 0; i < n_layers; i++) {
        sm_pass_await_weights(pass, FIRST_LAYER_BUCKET + i);
        layer_forward(model, work, i, pass, batch);
    }
    sm_pass_await_weights(pass, FIRST_LAYER_BUCKET + n_layers);
    head_forward(model, work, pass, batch->n_tokens);
    return work->stream;
}

/* The forward pass's stream is free by now, and takes its own gradient. That starts as 0, since
 * only the final norm reads the last layer's stream. */
void sm_modernbert_backward(const SmEncoder *encoder, void *workspace, const SmPass *pass,
                            const SmMicroBatch *batch, float *d_hidden) {
    const ModernBert *model = (const ModernBert *)encoder;
    const Workspace *work = workspace;
    size_t n_layers = model->config.n_layers;
    float *d_stream =
        memset(work->stream, 0, batch->n_tokens * encoder->hidden_size * sizeof(float));
    head_backward(model, work, pass, batch->n_tokens, d_hidden);
    sm_pass_report_gradient(pass, FIRST_LAYER_BUCKET + n_layers);
    for (size_t i = n_layers; i-- > 0;) {
        layer_backward(model, work, i, pass, batch, d_stream, d_hidden);
        sm_pass_report_gradient(pass, FIRST_LAYER_BUCKET + i);
    }
    sm_embedding_backward(&model->embedding, pass, batch, work->embedding_norm,
                          dropout_at(model, work, pass, 0, SITE_EMBEDDING), d_stream,
                          work->partials);
    sm_pass_report_gradient(pass, EMBEDDING_BUCKET);
    sm_pass_report_gradient(pass, WORD_BUCKET);
}
