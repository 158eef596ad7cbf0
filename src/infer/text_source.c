#include "infer/text_source.h"

#include <stdlib.h>

typedef struct {
    size_t first_window, n_windows;
    GArray *tokens, *context; /* of SmToken; the first is cropped */
    SmRange expression;       /* in the context, if it is marked there; or empty */
} Question;

struct SmTextSource {
    const SmTokenizer *tokenizer;
    SmWindowing windowing;
    SmMarkTokens marks;
    GArray *questions;
    size_t n_windows;
};

static void clear_question(void *data) {
    Question *question = data;
    g_array_unref(question->tokens);
    g_array_unref(question->context);
}

SmTextSource *sm_text_source_new(const SmTokenizer *tokenizer, const SmWindowing *windowing) {
    SmTextSource *texts = g_new(SmTextSource, 1);
    *texts = (SmTextSource){tokenizer, *windowing,
                            .questions = g_array_new(FALSE, FALSE, sizeof(Question))};
    if (windowing->marks == SM_MARKS_IN_CONTEXT)
        texts->marks = sm_mark_tokens_find(sm_tokenizer_vocabulary(tokenizer),
                                           sm_tokenizer_template(tokenizer));
    g_array_set_clear_func(texts->questions, clear_question);
    return texts;
}

void sm_text_source_free(SmTextSource *texts) {
    if (!texts)
        return;
    g_array_unref(texts->questions);
    g_free(texts);
}

static GArray *encode(const SmTextSource *texts, const char *text) {
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(SmToken));
    sm_tokenizer_encode(texts->tokenizer, text, tokens);
    return tokens;
}

static SmWindowShape shape_of(const SmTextSource *texts, const Question *question, size_t index) {
    if (question->expression.start < question->expression.end)
        return sm_marked_window_shape(&texts->windowing, sm_tokenizer_template(texts->tokenizer),
                                      (int32_t)question->tokens->len,
                                      (int32_t)question->context->len, question->expression);
    return sm_window_shape(&texts->windowing, sm_tokenizer_template(texts->tokenizer),
                           (int32_t)question->tokens->len, (int32_t)question->context->len,
                           (int32_t)(index - question->first_window));
}

void sm_text_source_add(SmTextSource *texts, const SmParagraph *paragraph) {
    g_autoptr(GArray) context = encode(texts, paragraph->context);
    for (guint i = 0; i < paragraph->questions->len; i++) {
        const SmQuestion *asked = paragraph->questions->pdata[i];
        GArray *tokens = encode(texts, asked->text);
        SmRange expression = sm_tokens_in_span(
            context, texts->windowing.marks == SM_MARKS_IN_CONTEXT ? asked->anaphor : SM_NO_SPAN);
        SmRange kept =
            (expression.start < expression.end ? sm_crop_marked_question : sm_crop_question)(
                &texts->windowing, (int32_t)tokens->len, sm_tokens_in_span(tokens, asked->mark));
        g_array_set_size(tokens, (guint)kept.end);
        g_array_remove_range(tokens, 0, (guint)kept.start);
        Question question = {texts->n_windows, .tokens = tokens, .context = g_array_ref(context),
                             .expression = expression};
        question.n_windows = (size_t)shape_of(texts, &question, texts->n_windows).slide.n_windows;
        texts->n_windows += question.n_windows;
        g_array_append_val(texts->questions, question);
    }
}

size_t sm_text_source_n_windows(const SmTextSource *texts) {
    return texts->n_windows;
}

static int compare_to_windows(const void *key, const void *element) {
    size_t index = *(const size_t *)key;
    const Question *question = element;
    return index < question->first_window ? -1
                                          : index >= question->first_window + question->n_windows;
}

static const Question *question_of(const SmTextSource *texts, size_t index) {
    g_assert(index < texts->n_windows);
    return bsearch(&index, texts->questions->data, texts->questions->len, sizeof(Question),
                   compare_to_windows);
}

static int32_t length_of(const void *self, size_t index) {
    return shape_of(self, question_of(self, index), index).n_tokens;
}

static void copy_ids(int32_t *ids, const GArray *tokens, SmRange range) {
    for (int32_t i = range.start; i < range.end; i++)
        *ids++ = g_array_index(tokens, SmToken, i).id;
}

static bool read_window(void *self, size_t index, SmWindow *window, int32_t *tokens,
                        G_GNUC_UNUSED GError **error) {
    const SmTextSource *texts = self;
    const Question *question = question_of(texts, index);
    SmWindowShape shape = shape_of(texts, question, index);
    *window = sm_window_begin(&shape, sm_tokenizer_template(texts->tokenizer), tokens);
    copy_ids(tokens + 1, question->tokens, (SmRange){0, (int32_t)question->tokens->len});
    copy_ids(tokens + shape.context_start, question->context, shape.context);
    sm_window_add_marks(&shape, texts->marks, tokens);
    return true;
}

static bool read_place(void *self, size_t index, SmWindowPlace *place,
                       G_GNUC_UNUSED GError **error) {
    const Question *question = question_of(self, index);
    SmWindowShape shape = shape_of(self, question, index);
    const GArray *context = question->context;
    *place = sm_window_place(
        &shape, context->len ? &g_array_index(context, SmToken, shape.context.start) : NULL);
    return true;
}

static const char *token_text(const void *self, int32_t id) {
    return sm_tokenizer_entry(((const SmTextSource *)self)->tokenizer, id);
}

SmExampleSource sm_text_source(SmTextSource *texts) {
    static const SmExampleSourceType type = {.length = length_of,
                                             .read = read_window,
                                             .read_place = read_place,
                                             .token_text = token_text};
    return (SmExampleSource){&type, texts};
}
