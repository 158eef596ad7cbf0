#include "model/source.h"

#include "base/search.h"

SmWindowPlace sm_window_place(const SmWindowShape *shape, const SmToken *context_tokens) {
    SmRange context = shape->context, best = sm_slide_best_tokens(shape->slide, shape->ordinal);
    int32_t n = context.end - context.start;
    return (SmWindowPlace){.ordinal = shape->ordinal,
                           .n_windows = shape->slide.n_windows,
                           .n_tokens = shape->n_tokens,
                           .context_start = shape->context_start,
                           .first_context_token = context.start,
                           .n_context_tokens = n,
                           .context_tokens = context_tokens,
                           .best_start = MAX(best.start - context.start, 0),
                           .best_end = MIN(best.end - context.start, n),
                           .mark = shape->mark,
                           .ends_word = context.end == shape->slide.n_context_tokens ||
                                        context_tokens[n].starts_word};
}

/* Both the starts and the ends of tokens only ever rise. */
SmRange sm_tokens_in_span(const GArray *tokens, SmSpan span) {
    SmRange range = {SM_COUNT_UP_TO(tokens, SmToken, end_char, span.start),
                     SM_COUNT_BELOW(tokens, SmToken, start_char, span.end)};
    return span.start < span.end && range.start < range.end ? range : (SmRange){0, 0};
}
