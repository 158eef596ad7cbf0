#include "train/annotate.h"

#include "infer/decoder.h"

#include <string.h>

typedef struct {
    size_t document, segment;
} Place;

/* All the documents' segments, as one list. */
typedef struct {
    const GPtrArray *gold;
    GPtrArray *predicted, *segments;
    GArray *places;
    SmAnnotation annotation;
    SmAnnotator *annotator;
    size_t width;
    const char *label;
} Job;

static SmRange tokens_of(const Job *job, size_t index) {
    Place place = g_array_index(job->places, Place, index);
    return sm_segment_at(job->segments->pdata[place.document], place.segment).tokens;
}

static int32_t length_of(const void *job, size_t index) {
    return tokens_of(job, index).end - tokens_of(job, index).start;
}

static bool read_segment(void *self, size_t index, SmWindow *window, int32_t *tokens,
                         G_GNUC_UNUSED GError **error) {
    const Job *job = self;
    const SmSegments *segments =
        job->segments->pdata[g_array_index(job->places, Place, index).document];
    *window = sm_segment_window(length_of(job, index));
    memcpy(tokens, &g_array_index(segments->tokens, int32_t, tokens_of(job, index).start),
           (size_t)window->n_tokens * sizeof *tokens);
    return true;
}

static bool take_states(void *data, size_t index, const void *output, GError **error) {
    const Job *job = data;
    const float *states = output;
    Place place = g_array_index(job->places, Place, index);
    const SmArticle *gold = job->gold->pdata[place.document];
    SmArticle *predicted = job->predicted->pdata[place.document];
    const SmSegments *segments = job->segments->pdata[place.document];
    if (!sm_are_finite(states, (size_t)length_of(job, index) * job->width))
        return sm_fail(error, SM_ERROR_FAILED,
                       "%s: the states are not finite for '%s', so the model has diverged",
                       job->label, gold->title);
    if (place.segment == 0)
        sm_annotator_begin(job->annotator, job->annotation, predicted->document, segments,
                           gold->document->bridges);
    sm_annotator_add(job->annotator, place.segment, states);
    if (place.segment + 1 == segments->segments->len)
        sm_annotator_finish(job->annotator);
    return true;
}

static SmArticle *without_annotation(const SmArticle *gold) {
    SmArticle *article = sm_article_new(gold->title, gold->kind);
    const SmDocument *from = gold->document;
    SmDocument *to = sm_article_add_document(article, from->text);
    g_array_append_vals(to->words, from->words->data, from->words->len);
    g_array_append_vals(to->sentences, from->sentences->data, from->sentences->len);
    return article;
}

GPtrArray *sm_annotate_documents(SmDispatcher *dispatcher, const GPtrArray *gold,
                                 SmAnnotation annotation, int32_t max_length, const char *label,
                                 GError **error) {
    static const SmExampleSourceType type = {.length = length_of, .read = read_segment};
    const SmReplica *replica = dispatcher->replica;
    SmPass pass = {.compute = replica->compute, .weights = sm_replica_model(replica)};
    g_autoptr(SmAnnotator) annotator =
        sm_annotator_new(replica->model->document_head, &pass, error);
    if (!annotator)
        return NULL;
    g_autoptr(GPtrArray) predicted =
        g_ptr_array_new_with_free_func((GDestroyNotify)sm_article_free);
    g_autoptr(GPtrArray) all_segments =
        g_ptr_array_new_with_free_func((GDestroyNotify)sm_segments_free);
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(Place));
    for (guint d = 0; d < gold->len; d++) {
        SmArticle *article = without_annotation(gold->pdata[d]);
        SmSegments *segments =
            sm_segments_new(article->document, dispatcher->estimate.folder->tokenizer, max_length);
        g_ptr_array_add(predicted, article);
        g_ptr_array_add(all_segments, segments);
        for (guint s = 0; s < segments->segments->len; s++)
            g_array_append_val(places, ((Place){d, s}));
    }
    Job job = {gold,
               predicted,
               all_segments,
               places,
               annotation,
               annotator,
               replica->model->encoder->hidden_size,
               label};
    SmForwardJob forward = {.source = {&type, &job},
                            .n_windows = places->len,
                            .head = SM_NO_HEAD,
                            .take = take_states,
                            .data = &job,
                            .label = label};
    return sm_dispatcher_forward(dispatcher, &forward, error) ? g_steal_pointer(&predicted) : NULL;
}
