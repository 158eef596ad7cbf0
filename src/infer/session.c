#include "infer/session.h"

#include "infer/decoder.h"
#include "infer/document/annotator.h"
#include "infer/text_source.h"
#include "model/batch.h"

static bool load_weights(SmLoadedModel *loaded, SmPrecision precision, GError **error) {
    const SmParams *params = &loaded->model->params;
    SmComputeOptions options = {.n_threads = 1,
                                .precision = precision,
                                .max_depth = params->max_depth,
                                .keeps_rows_apart = true};
    return (loaded->compute = sm_compute_new(&options, error)) &&
           (loaded->weights = sm_array_new(params->size * sizeof(float), "the weights", error)) &&
           sm_packed_weights_new(params, loaded->compute, false, &loaded->packed, error) &&
           sm_model_folder_read_frozen(loaded->folder, loaded->model, loaded->weights,
                                       loaded->packed, loaded->compute, error);
}

SmLoadedModel *sm_loaded_model_new(const char *path, SmPrecision precision, GError **error) {
    g_autoptr(SmLoadedModel) loaded = g_new0(SmLoadedModel, 1);
    const SmModelFolder *folder = loaded->folder = sm_model_folder_open(path, error);
    if (folder)
        loaded->model =
            sm_model_new(folder->config, (const char *const *)folder->metadata.heads, error);
    return loaded->model && load_weights(loaded, precision, error) ? g_steal_pointer(&loaded)
                                                                   : NULL;
}

void sm_loaded_model_free(SmLoadedModel *loaded) {
    if (!loaded)
        return;
    sm_packed_weights_free(loaded->packed);
    sm_array_free(loaded->weights);
    sm_compute_free(loaded->compute);
    sm_model_free(loaded->model);
    sm_model_folder_free(loaded->folder);
    g_free(loaded);
}

struct SmSession {
    const SmLoadedModel *loaded;
    SmCompute *compute;
    SmWorkspace *workspace;
    SmBatch *batch;
    float *logits;
    SmAnnotator *annotator; /* made on first use */
    double share_annotated;
};

SmSession *sm_session_new(const SmLoadedModel *loaded, int n_threads, GError **error) {
    const SmModelFolder *folder = loaded->folder;
    SmWorkspaceLimits limits = {.max_tokens = MAX(folder->max_length, SM_PREDICTION_TOKENS),
                                .n_threads = n_threads,
                                .precision = loaded->compute->precision};
    g_autoptr(SmSession) session = g_new(SmSession, 1);
    *session = (SmSession){loaded, .batch = sm_batch_new(SM_PREDICTION_WINDOWS, folder->max_length),
                           .logits = g_new(float, 2 * limits.max_tokens)};
    if (sm_encoder_reads_words(folder->type))
        sm_batch_read_words(session->batch, folder->lexicon);
    bool ok = (session->compute = sm_compute_copy(loaded->compute, n_threads, error)) &&
              (session->workspace = sm_workspace_new(loaded->model, limits, error));
    return ok ? g_steal_pointer(&session) : NULL;
}

void sm_session_free(SmSession *session) {
    if (!session)
        return;
    sm_annotator_free(session->annotator);
    sm_compute_free(session->compute);
    sm_workspace_free(session->workspace);
    sm_batch_free(session->batch);
    g_free(session->logits);
    g_free(session);
}

typedef struct {
    const char *context;
    const SmQuestion *question;
    SmDecoding decoding;
} Asked;

static GArray *add_questions(SmTextSource *texts, const GPtrArray *articles) {
    GArray *list = g_array_new(FALSE, FALSE, sizeof(Asked));
    for (guint a = 0; a < articles->len; a++) {
        const SmArticle *article = articles->pdata[a];
        for (guint p = 0; p < article->paragraphs->len; p++) {
            const SmParagraph *paragraph = article->paragraphs->pdata[p];
            sm_text_source_add(texts, paragraph);
            for (guint q = 0; q < paragraph->questions->len; q++) {
                Asked asked = {paragraph->context, paragraph->questions->pdata[q],
                               article->kind->decoding};
                g_array_append_val(list, asked);
            }
        }
    }
    return list;
}

static SmPass pass_of(const SmSession *session) {
    return (SmPass){.compute = session->compute,
                    .weights = session->loaded->weights,
                    .packed = session->loaded->packed,
                    .fixed_words = session->loaded->weights};
}

static bool check_finite(const SmSession *session, const float *outputs, size_t n, GError **error) {
    return sm_are_finite(outputs, n) ||
           sm_fail(error, SM_ERROR_FAILED,
                   "%s: the logits are not finite, so the model has diverged",
                   session->loaded->folder->path);
}

/* Runs as many of the windows from `first` on as make a micro-batch. */
static bool run_windows(SmSession *session, SmExampleSource source, size_t first, size_t end,
                        int32_t head, GError **error) {
    SmBatch *batch = session->batch;
    sm_batch_clear(batch);
    for (size_t i = first; i < MIN(end, first + SM_PREDICTION_WINDOWS); i++) {
        if (i > first &&
            batch->n_tokens + (size_t)source.type->length(source.self, i) > SM_PREDICTION_TOKENS)
            break;
        SmExample *example = sm_batch_add(batch, source, i, error);
        if (!example)
            return false;
        example->head = head;
    }
    SmPass pass = pass_of(session);
    SmMicroBatch whole = {batch->n_examples, batch->n_tokens, batch->examples, batch->tokens,
                          .words = batch->words};
    sm_model_forward(session->loaded->model, session->workspace, &pass, &whole, session->logits);
    return check_finite(session, session->logits, 2 * batch->n_tokens, error);
}

SmPredictions *sm_session_answer(SmSession *session, const GPtrArray *articles,
                                 const SmPredictionSettings *settings, bool may_abstain,
                                 const SmMonitor *monitor, GError **error) {
    g_autoptr(SmTextSource) texts =
        sm_text_source_new(session->loaded->folder->tokenizer, &settings->windowing);
    g_autoptr(GArray) questions = add_questions(texts, articles);
    g_autoptr(SmPredictions) predictions = sm_predictions_new();
    g_auto(SmDecoder) decoder = {.max_answer = settings->max_answer, .may_abstain = may_abstain};
    SmExampleSource source = sm_text_source(texts);
    size_t n_windows = sm_text_source_n_windows(texts);
    for (size_t index = 0; index < n_windows;) {
        if (!sm_monitor_check(monitor, error) ||
            !run_windows(session, source, index, n_windows, settings->head, error))
            return NULL;
        for (size_t i = 0; i < session->batch->n_examples; i++, index++) {
            const Asked *asked = &g_array_index(questions, Asked, predictions->list->len);
            SmWindowPlace place;
            if (!source.type->read_place(source.self, index, &place, error))
                return NULL;
            decoder.decoding = asked->decoding;
            sm_decoder_take_window(&decoder, asked->context, asked->question, &place,
                                   session->logits + 2 * session->batch->examples[i].first_token,
                                   predictions);
        }
    }
    return g_steal_pointer(&predictions);
}

SmMicroBatch sm_segments_batch(const SmSegments *segments, size_t first, SmExample *examples) {
    SmMicroBatch batch = {.examples = examples,
                          .tokens = &g_array_index(segments->tokens, int32_t,
                                                   sm_segment_at(segments, first).tokens.start)};
    for (size_t i = first; i < MIN(segments->segments->len, first + SM_PREDICTION_WINDOWS); i++) {
        SmRange tokens = sm_segment_at(segments, i).tokens;
        size_t length = (size_t)(tokens.end - tokens.start);
        if (i > first && batch.n_tokens + length > SM_PREDICTION_TOKENS)
            break;
        examples[batch.n_examples++] =
            (SmExample){sm_segment_window((int32_t)length), .first_token = batch.n_tokens};
        batch.n_tokens += length;
    }
    return batch;
}

/* Runs the micro-batch that starts at *next. */
static bool run_segments(SmSession *session, const SmSegments *segments, size_t *next,
                         GError **error) {
    SmExample *examples = session->batch->examples;
    SmMicroBatch batch = sm_segments_batch(segments, *next, examples);
    const SmModel *model = session->loaded->model;
    SmPass pass = pass_of(session);
    const float *states = sm_model_encode(model, session->workspace, &pass, &batch);
    size_t width = model->encoder->hidden_size;
    if (!check_finite(session, states, batch.n_tokens * width, error))
        return false;
    for (size_t i = 0; i < batch.n_examples; i++)
        sm_annotator_add(session->annotator, (*next)++, states + examples[i].first_token * width);
    return true;
}

bool sm_session_annotate(SmSession *session, SmDocument *document, const SmHeadRequest *requests,
                         size_t n_requests, const SmMonitor *monitor, GError **error) {
    const SmModelFolder *folder = session->loaded->folder;
    g_assert(n_requests > 0);
    SmAnnotation annotation = {0};
    for (const SmHeadRequest *request = requests; request < requests + n_requests; request++) {
        SmAnnotation of_head;
        if (!sm_annotation_of_head(folder, request->head, &of_head, error))
            return false;
        if (request->layers & SM_MENTION_LAYERS) {
            annotation.task = of_head.task;
            annotation.learnt = of_head.learnt;
        }
        annotation.learnt |= of_head.learnt & SM_TRIGGER_LAYERS;
        annotation.wanted |= request->layers & of_head.learnt;
    }
    SmPass pass = pass_of(session);
    if (!session->annotator && !(session->annotator = sm_annotator_new(
                                     session->loaded->model->document_head, &pass, error)))
        return false;
    g_autoptr(SmSegments) segments =
        sm_segments_new(document, folder->tokenizer, sm_segment_length(folder));
    sm_annotator_begin(session->annotator, annotation, document, segments, NULL);
    session->share_annotated = 0;
    for (size_t next = 0; next < segments->segments->len;) {
        if (!sm_monitor_check(monitor, error) || !run_segments(session, segments, &next, error))
            return false;
        session->share_annotated = (double)next / segments->segments->len;
    }
    sm_annotator_finish(session->annotator);
    return true;
}

double sm_session_share_annotated(const SmSession *session) {
    return session->share_annotated;
}
