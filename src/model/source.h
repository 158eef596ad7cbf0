/* Where examples come from: a numbered list of windows, in shards or in memory. Each question has
 * at least one window, and its windows are consecutive. One thread at a time. */
#pragma once
#include "text/article.h"
#include "text/passage.h"
#include "text/tags.h"
#include "text/window.h"
#include "tokenizer/tokenizer.h"

/* Of a text's tokens, those that a span touches; (0, 0) if it is absent or only white space. */
SmRange sm_tokens_in_span(const GArray *tokens, SmSpan span);

/* Where a window lies, for turning its logits into text. */
typedef struct {
    int32_t ordinal, n_windows; /* this window among its question's, from 0 */
    int32_t n_tokens;
    int32_t context_start;       /* the position in the window of tokens[0], but for marks */
    int32_t first_context_token; /* the number of tokens[0] in the whole context */
    int32_t n_context_tokens;
    /* Offsets are in the paragraph's context. Valid until the source is next read. */
    const SmToken *context_tokens;
    /* tokens[best_start] to tokens[best_end - 1] have more context here than in any other window
     * (BERT's rule for where an answer may start). Each token is best in exactly one window. */
    int32_t best_start, best_end;
    SmRange mark;   /* as in SmWindowShape */
    bool ends_word; /* false if the next token of the context continues the window's last word */
} SmWindowPlace;

/* `context_tokens` starts with the window's first, and has one more than it if the context does. */
SmWindowPlace sm_window_place(const SmWindowShape *shape, const SmToken *context_tokens);

typedef struct {
    /* Without reading. */
    int32_t (*length)(const void *self, size_t index);
    /* `tokens` has room for that many ids. */
    bool (*read)(void *self, size_t index, SmWindow *window, int32_t *tokens, GError **error);
    /* The tags of each token's word. NULL in a source that never has any. */
    bool (*read_tags)(void *self, size_t index, SmTags *tags, GError **error);
    bool (*read_place)(void *self, size_t index, SmWindowPlace *place, GError **error);
    /* The vocabulary's entry. */
    const char *(*token_text)(const void *self, int32_t id);
    /* A source of passages has this in place of all but `length`. */
    bool (*read_passage)(void *self, size_t index, SmPassage *passage, int32_t *tokens,
                         SmPassageRow *rows, GError **error);
} SmExampleSourceType;

typedef struct {
    const SmExampleSourceType *type;
    void *self;
} SmExampleSource;
