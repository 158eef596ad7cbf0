/* Spans as ordered values and as keys of hash tables. */
#pragma once
#include "data/article.h"

/* Reading order: by start, and the longer first. */
static inline int sm_span_compare(SmSpan a, SmSpan b) {
    if (a.start != b.start)
        return a.start < b.start ? -1 : 1;
    return (a.end < b.end) - (a.end > b.end);
}

/* The words that a span touches, as a span of indices into an ascending array of SmSpan. Absent if
 * it touches none. */
SmSpan sm_span_to_words(const GArray *words, SmSpan span);

/* A table whose keys point to spans that outlive it. */
GHashTable *sm_span_table_new(void);
