#include "text/spans.h"

#include "base/search.h"

static guint hash_span(const void *key) {
    const SmSpan *span = key;
    return (guint)span->start * 2654435761U + (guint)span->end;
}

static gboolean spans_are_equal(const void *a, const void *b) {
    return sm_span_equal(*(const SmSpan *)a, *(const SmSpan *)b);
}

GHashTable *sm_span_table_new(void) {
    return g_hash_table_new(hash_span, spans_are_equal);
}

SmSpan sm_span_to_words(const GArray *words, SmSpan span) {
    SmSpan indices = {SM_COUNT_UP_TO(words, SmSpan, end, span.start),
                      SM_COUNT_BELOW(words, SmSpan, start, span.end)};
    return indices.start < indices.end ? indices : SM_NO_SPAN;
}

SmSpan sm_span_of_words(const GArray *words, SmSpan indices) {
    return (SmSpan){g_array_index(words, SmSpan, indices.start).start,
                    g_array_index(words, SmSpan, indices.end - 1).end};
}
