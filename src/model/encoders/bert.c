#include "model/encoders/bert.h"

#include "model/encoders/bert_config.h"
#include "model/layers/attention.h"
#include "model/layers/dropout.h"
#include "model/layers/embedding.h"
#include "model/layers/gelu.h"
#include "model/layers/linear.h"
#include "model/layers/row_blocks.h"
#include "model/layers/rows.h"

/* A layer's bucket follows these. */
enum { WORD_BUCKET, EMBEDDING_BUCKET, FIRST_LAYER_BUCKET };

/* The dropout sites within a layer. The attention heads take one each. */
enum { SITE_EMBEDDING, SITE_ATTENDED, SITE_OUTPUT, SITE_FIRST_HEAD, SITES_PER_LAYER = 4096 };
enum { SITE_SPAN_HEAD = SITES_PER_LAYER - 1 };

/* What a layer keeps for its backward pass, in the activation dtype; each array has a row per
 * token. The outputs of GELU and of the LayerNorms are computed again rather than kept. */
typedef struct {
    SmAttentionState attention;
    SmNormState attended_norm, output_norm;
    SmValues intermediate; /* before GELU */
} Activations;

typedef struct {
    SmLinear qkv, attention_output, up, down;
    SmNorm attended_norm, output_norm;
} Layer;

typedef struct {
    SmEncoder encoder;
    SmBertConfig config;
    SmEmbedding embedding;
    SmLinear projection; /* ELECTRA's, from narrower embeddings; else all 0 */
    Layer layers[];
} Bert;

typedef struct {
    SmAttention attention;
    SmNormState embedding_norm;
    float *embedded, *d_embedded;
    float *projected; /* the first layer's input; `embedded` itself without a projection */
    uint32_t *row_keys;
    /* Scratch that all layers share. */
    float *stream; /* the residual stream, which stays in fp32 */
    SmValues copy; /* of the stream in bf16, for the linear layers; left out in fp32 */
    SmValues activated, d_branch, d_attention, d_wide;
    float *partials;
    Activations kept[]; /* by layer; without training, only the first */
} Workspace;

/* The three projections lie end to end, so one product computes them all. */
static SmLinear declare_qkv(SmParams *params, size_t hidden_size, const char *layer_name,
                            const char *const names[3]) {
    SmLinear qkv = {.n_in = hidden_size, .n_out = 3 * hidden_size, .weight = params->size};
    for (size_t i = 0; i < 3; i++)
        sm_params_add(params, SM_TENSOR_WEIGHT, hidden_size, hidden_size, "%s.%s.weight",
                      layer_name, names[i]);
    qkv.bias = params->size;
    for (size_t i = 0; i < 3; i++)
        sm_params_add(params, SM_TENSOR_BIAS, 0, hidden_size, "%s.%s.bias", layer_name, names[i]);
    return qkv;
}

static const char *name_within(GString *buffer, const char *layer_name, const char *part) {
    g_string_printf(buffer, "%s.%s", layer_name, part);
    return buffer->str;
}

static void declare_layer(Layer *layer, SmParams *params, const SmBertConfig *config,
                          size_t index) {
    const SmBertNames *names = config->names;
    g_autofree char *base = g_strdup_printf("%s.%s.%zu", config->family, names->layers, index);
    g_autoptr(GString) name = g_string_new(NULL);
    size_t hidden_size = config->hidden_size, intermediate = config->intermediate_size;
    sm_params_begin_bucket(params);
    layer->qkv = declare_qkv(params, hidden_size, base, names->qkv);
    layer->attention_output = sm_linear_declare(params, hidden_size, hidden_size,
                                                name_within(name, base, names->attention_output));
    layer->attended_norm = sm_norm_declare(params, hidden_size, config->epsilon,
                                           name_within(name, base, names->attended_norm));
    layer->up =
        sm_linear_declare(params, hidden_size, intermediate, name_within(name, base, names->up));
    layer->down =
        sm_linear_declare(params, intermediate, hidden_size, name_within(name, base, names->down));
    SmLinear *linears[] = {&layer->qkv, &layer->attention_output, &layer->up, &layer->down};
    for (size_t i = 0; i < G_N_ELEMENTS(linears); i++)
        *linears[i] = sm_linear_packable(params, *linears[i]);
    layer->output_norm = sm_norm_declare(params, hidden_size, config->epsilon,
                                         name_within(name, base, names->output_norm));
}

static void declare_input(Bert *bert, SmParams *params, const SmBertConfig *config) {
    g_autoptr(GString) name = g_string_new(NULL);
    bert->embedding = sm_embedding_declare(
        params, config->n_words, config->n_positions, config->n_token_types, config->embedding_size,
        config->epsilon, name_within(name, config->family, "embeddings"));
    bert->embedding.first_position = config->first_position;
    if (config->embedding_size != config->hidden_size)
        bert->projection = sm_linear_packable(
            params, sm_linear_declare(params, config->embedding_size, config->hidden_size,
                                      name_within(name, config->family, "embeddings_project")));
}

SmEncoder *sm_bert_create(const cJSON *json, G_GNUC_UNUSED const char *const *heads,
                          SmParams *params, GError **error) {
    SmBertConfig config;
    if (!sm_bert_config_read(json, &config, error))
        return NULL;
    Bert *bert = g_malloc0(sizeof *bert + config.n_layers * sizeof *bert->layers);
    double hidden_size = (double)config.hidden_size, n_layers = (double)config.n_layers;
    bert->config = config;
    bert->encoder =
        (SmEncoder){.vocabulary_size = config.n_words,
                    .max_length = config.n_positions - config.first_position,
                    .hidden_size = config.hidden_size,
                    .cost = {.per_token = n_layers * hidden_size *
                                          (8 * hidden_size + 4 * (double)config.intermediate_size),
                             .per_token_pair = n_layers * 4 * hidden_size}};
    declare_input(bert, params, &config);
    for (size_t i = 0; i < config.n_layers; i++)
        declare_layer(&bert->layers[i], params, &config, i);
    return &bert->encoder;
}

static Activations reserve_layer(const SmBertConfig *config, const SmAttention *attention,
                                 SmArena *arena, size_t n, SmDtype dtype) {
    Activations kept;
    kept.attention = sm_attention_reserve(attention, arena, n, dtype);
    kept.attended_norm = sm_norm_reserve(arena, n, config->hidden_size, dtype);
    kept.intermediate = sm_arena_values(arena, n * config->intermediate_size, dtype);
    kept.output_norm = sm_norm_reserve(arena, n, config->hidden_size, dtype);
    return kept;
}

static void reserve_backward(const SmBertConfig *config, Workspace *work, SmArena *arena, size_t n,
                             SmDtype dtype) {
    size_t widest = MAX(3 * config->hidden_size, config->intermediate_size);
    work->activated = sm_arena_values(arena, n * config->intermediate_size, dtype);
    work->d_branch = sm_arena_values(arena, n * config->hidden_size, dtype);
    work->d_attention = sm_arena_values(arena, n * config->hidden_size, dtype);
    work->d_wide = sm_arena_values(arena, n * widest, dtype);
    work->partials =
        sm_arena_floats(arena, sm_row_blocks(n) * MAX(widest, 2 * config->embedding_size));
    if (config->embedding_size != config->hidden_size)
        work->d_embedded = sm_arena_floats(arena, n * config->embedding_size);
}

void *sm_bert_reserve(const SmEncoder *encoder, SmArena *arena, SmWorkspaceLimits limits) {
    const Bert *bert = (const Bert *)encoder;
    const SmBertConfig *config = &bert->config;
    size_t n = limits.max_tokens, n_kept = limits.trains ? config->n_layers : 1;
    SmDtype dtype = sm_activation_dtype(limits.precision);
    Workspace *work = g_malloc0(sizeof *work + n_kept * sizeof *work->kept);
    work->attention = (SmAttention){.n_heads = config->n_heads,
                                    .head_size = config->hidden_size / config->n_heads};
    sm_attention_reserve_scratch(&work->attention, arena, MIN(encoder->max_length, n),
                                 limits.n_threads);
    work->row_keys = sm_arena_take(arena, n, sizeof *work->row_keys);
    work->embedding_norm = sm_norm_reserve(arena, n, config->embedding_size, SM_FP32);
    work->embedded = work->projected = sm_arena_floats(arena, n * config->embedding_size);
    if (bert->projection.n_in)
        work->projected = sm_arena_floats(arena, n * config->hidden_size);
    work->stream = sm_arena_floats(arena, n * config->hidden_size);
    if (dtype != SM_FP32)
        work->copy =
            sm_arena_values(arena, n * MAX(config->hidden_size, config->embedding_size), dtype);
    for (size_t i = 0; i < n_kept; i++)
        work->kept[i] = reserve_layer(config, &work->attention, arena, n, dtype);
    if (limits.trains) {
        reserve_backward(config, work, arena, n, dtype);
        sm_attention_reserve_sums(&work->attention, arena, limits);
    }
    return work;
}

static float own_rate_at(const SmBertConfig *config, uint32_t site) {
    switch (site) {
    case SITE_FIRST_HEAD:
        return config->attention_dropout;
    case SITE_ATTENDED:
        return config->attended_dropout;
    case SITE_SPAN_HEAD:
        return config->span_dropout;
    default:
        return config->hidden_dropout;
    }
}

static SmDropout dropout_at(const Bert *bert, const Workspace *work, const SmPass *pass,
                            size_t layer, uint32_t site) {
    float own_rate = own_rate_at(&bert->config, site);
    float rate = pass->dropout < 0 ? own_rate : pass->dropout;
    return (SmDropout){.row_keys = work->row_keys,
                       .site = (uint32_t)layer * SITES_PER_LAYER + site,
                       .rate = pass->gradients && own_rate != SM_NO_DROPOUT ? rate : 0};
}

/* x as the linear layers take it, if the copy is up to date. */
static SmValues operand_of(const Workspace *work, const float *x) {
    return work->copy.at ? work->copy : sm_fp32(x);
}

static SmValues first_operand(const Bert *bert, const Workspace *work, const SmPass *pass,
                              size_t n) {
    return sm_rows_operand(pass, work->copy, work->projected, n, bert->config.hidden_size);
}

static SmValues projection_operand(const Bert *bert, const Workspace *work, const SmPass *pass,
                                   size_t n) {
    return sm_rows_operand(pass, work->copy, work->embedded, n, bert->config.embedding_size);
}

/* Writes the stream. With no backward pass to come, all layers use the first one's arrays. */
static void layer_forward(const Bert *bert, const Workspace *work, size_t index, const SmPass *pass,
                          const SmMicroBatch *batch) {
    const Layer *layer = &bert->layers[index];
    const Activations *kept = &work->kept[pass->gradients ? index : 0];
    float *stream = work->stream;
    size_t n = batch->n_tokens;

    sm_linear_forward(&layer->qkv, pass, kept->attention.qkv,
                      index ? operand_of(work, stream) : first_operand(bert, work, pass, n), n);
    sm_attention_forward(&work->attention, pass, batch, kept->attention,
                         dropout_at(bert, work, pass, index, SITE_FIRST_HEAD));
    sm_linear_forward(&layer->attention_output, pass, kept->attended_norm.normal,
                      kept->attention.out, n);
    sm_norm_forward(&layer->attended_norm, pass, kept->attended_norm,
                    dropout_at(bert, work, pass, index, SITE_ATTENDED), stream, work->copy,
                    index ? stream : work->projected, n);

    SmValues activated = pass->gradients ? work->activated : kept->intermediate;
    if (pass->gradients) {
        sm_linear_forward(&layer->up, pass, kept->intermediate, operand_of(work, stream), n);
        sm_gelu_forward(pass, activated, kept->intermediate, n * layer->up.n_out);
    } else {
        sm_linear_gelu_forward(&layer->up, pass, activated, operand_of(work, stream), n);
    }
    sm_linear_forward(&layer->down, pass, kept->output_norm.normal, activated, n);
    sm_norm_forward(&layer->output_norm, pass, kept->output_norm,
                    dropout_at(bert, work, pass, index, SITE_OUTPUT), stream, work->copy, stream,
                    n);
}

/* Turns d_stream from the gradient of the layer's output into that of its input. The forward pass's
 * stream is free by now, and takes the inputs of the linear layers again. */
static void layer_backward(const Bert *bert, const Workspace *work, size_t index,
                           const SmPass *pass, const SmMicroBatch *batch, float *d_stream) {
    const Layer *layer = &bert->layers[index];
    const Activations *kept = &work->kept[index];
    SmValues d_branch = work->d_branch, d_wide = work->d_wide, x = operand_of(work, work->stream);
    float *partials = work->partials;
    size_t n = batch->n_tokens;

    sm_norm_backward(&layer->output_norm, pass, kept->output_norm,
                     dropout_at(bert, work, pass, index, SITE_OUTPUT), d_stream, d_branch, n,
                     partials);
    sm_linear_backward_input(&layer->down, pass, d_wide, false, d_branch, n);
    sm_gelu_backward(pass, d_wide, work->activated, kept->intermediate, n * layer->up.n_out);
    sm_linear_backward_weights(&layer->down, pass, d_branch, work->activated, n, partials);
    sm_norm_output(&layer->attended_norm, pass, kept->attended_norm, x, n);
    sm_linear_backward_weights(&layer->up, pass, d_wide, x, n, partials);
    sm_linear_backward_input(&layer->up, pass, sm_fp32(d_stream), true, d_wide, n);

    sm_norm_backward(&layer->attended_norm, pass, kept->attended_norm,
                     dropout_at(bert, work, pass, index, SITE_ATTENDED), d_stream, d_branch, n,
                     partials);
    sm_linear_backward_weights(&layer->attention_output, pass, d_branch, kept->attention.out, n,
                               partials);
    sm_linear_backward_input(&layer->attention_output, pass, work->d_attention, false, d_branch, n);
    sm_attention_backward(&work->attention, pass, batch, kept->attention,
                          dropout_at(bert, work, pass, index, SITE_FIRST_HEAD), d_wide,
                          work->d_attention);
    if (index > 0)
        sm_norm_output(&layer[-1].output_norm, pass, kept[-1].output_norm, x, n);
    else
        x = first_operand(bert, work, pass, n);
    sm_linear_backward_weights(&layer->qkv, pass, d_wide, x, n, partials);
    sm_linear_backward_input(&layer->qkv, pass, sm_fp32(d_stream), true, d_wide, n);
}

const float *sm_bert_forward(const SmEncoder *encoder, void *workspace, const SmPass *pass,
                             const SmMicroBatch *batch) {
    const Bert *bert = (const Bert *)encoder;
    const Workspace *work = workspace;
    size_t n_layers = bert->config.n_layers;
    sm_pass_await_weights(pass, WORD_BUCKET);
    sm_pass_await_weights(pass, EMBEDDING_BUCKET);
    if (pass->gradients)
        sm_dropout_keys(pass, batch, work->row_keys);
    sm_embedding_forward(&bert->embedding, pass, batch, work->embedding_norm,
                         dropout_at(bert, work, pass, 0, SITE_EMBEDDING), work->embedded);
    if (bert->projection.n_in)
        sm_linear_forward(&bert->projection, pass, sm_fp32(work->projected),
                          projection_operand(bert, work, pass, batch->n_tokens), batch->n_tokens);
    for (size_t i = 0; i < n_layers; i++) {
        sm_pass_await_weights(pass, FIRST_LAYER_BUCKET + i);
        layer_forward(bert, work, i, pass, batch);
    }
    sm_dropout_apply(pass, work->stream, batch->n_tokens, bert->config.hidden_size,
                     dropout_at(bert, work, pass, 0, SITE_SPAN_HEAD));
    return work->stream;
}

void sm_bert_backward(const SmEncoder *encoder, void *workspace, const SmPass *pass,
                      const SmMicroBatch *batch, float *d_hidden) {
    const Bert *bert = (const Bert *)encoder;
    const Workspace *work = workspace;
    size_t n_layers = bert->config.n_layers;
    sm_dropout_apply(pass, d_hidden, batch->n_tokens, bert->config.hidden_size,
                     dropout_at(bert, work, pass, 0, SITE_SPAN_HEAD));
    for (size_t i = n_layers; i-- > 0;) {
        layer_backward(bert, work, i, pass, batch, d_hidden);
        sm_pass_report_gradient(pass, FIRST_LAYER_BUCKET + i);
    }
    if (bert->projection.n_in) {
        size_t n = batch->n_tokens;
        SmValues dy = sm_rows_operand(pass, work->d_branch, d_hidden, n, bert->config.hidden_size);
        sm_linear_backward_weights(&bert->projection, pass, dy,
                                   projection_operand(bert, work, pass, n), n, work->partials);
        sm_linear_backward_input(&bert->projection, pass, sm_fp32(work->d_embedded), false, dy, n);
    }
    sm_embedding_backward(&bert->embedding, pass, batch, work->embedding_norm,
                          dropout_at(bert, work, pass, 0, SITE_EMBEDDING),
                          bert->projection.n_in ? work->d_embedded : d_hidden, work->partials);
    sm_pass_report_gradient(pass, EMBEDDING_BUCKET);
    sm_pass_report_gradient(pass, WORD_BUCKET);
}
