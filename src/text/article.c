#include "text/article.h"

#include "base/search.h"

static void clear_answer(void *answer) {
    g_free(((SmAnswer *)answer)->text);
}

static GArray *answers_new(void) {
    GArray *answers = g_array_new(FALSE, FALSE, sizeof(SmAnswer));
    g_array_set_clear_func(answers, clear_answer);
    return answers;
}

static void free_question(void *data) {
    SmQuestion *question = data;
    g_free(question->id);
    g_free(question->text);
    g_array_unref(question->answers);
    g_array_unref(question->lenient_answers);
    cJSON_Delete(question->attributes);
    g_clear_pointer(&question->tags, g_array_unref);
    g_free(question);
}

static void free_paragraph(void *data) {
    SmParagraph *paragraph = data;
    g_free(paragraph->context);
    g_array_unref(paragraph->excerpts);
    g_ptr_array_unref(paragraph->questions);
    g_clear_pointer(&paragraph->tags, g_array_unref);
    g_free(paragraph);
}

static void free_document(SmDocument *document) {
    g_free(document->text);
    g_array_unref(document->words);
    g_array_unref(document->sentences);
    g_array_unref(document->mentions);
    g_array_unref(document->bridges);
    g_array_unref(document->triggers);
    g_array_unref(document->doubts);
    g_clear_pointer(&document->tags, g_array_unref);
    g_free(document);
}

SmArticle *sm_article_new(const char *title, const SmKind *kind) {
    SmArticle *article = g_new(SmArticle, 1);
    *article = (SmArticle){.title = g_strdup(title),
                           .kind = kind,
                           .paragraphs = g_ptr_array_new_with_free_func(free_paragraph)};
    return article;
}

void sm_article_free(SmArticle *article) {
    if (!article)
        return;
    g_free(article->title);
    g_clear_pointer(&article->document, free_document);
    g_ptr_array_unref(article->paragraphs);
    cJSON_Delete(article->dropped);
    g_free(article->context_rule);
    g_free(article);
}

SmDocument *sm_article_add_document(SmArticle *article, const char *text) {
    g_assert(!article->document);
    article->document = g_new(SmDocument, 1);
    *article->document = (SmDocument){.text = g_strdup(text),
                                      .words = g_array_new(FALSE, FALSE, sizeof(SmSpan)),
                                      .sentences = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                                      .mentions = g_array_new(FALSE, FALSE, sizeof(SmMention)),
                                      .bridges = g_array_new(FALSE, FALSE, sizeof(SmBridge)),
                                      .triggers = g_array_new(FALSE, FALSE, sizeof(SmTrigger)),
                                      .doubts = g_array_new(FALSE, FALSE, sizeof(SmDoubt))};
    return article->document;
}

void sm_article_remove_document(SmArticle *article) {
    g_clear_pointer(&article->document, free_document);
    for (guint i = 0; i < article->paragraphs->len; i++)
        g_array_set_size(((SmParagraph *)article->paragraphs->pdata[i])->excerpts, 0);
}

SmParagraph *sm_article_add_paragraph(SmArticle *article, const char *context) {
    SmParagraph *paragraph = g_new(SmParagraph, 1);
    *paragraph = (SmParagraph){.context = g_strdup(context),
                               .excerpts = g_array_new(FALSE, FALSE, sizeof(SmExcerpt)),
                               .questions = g_ptr_array_new_with_free_func(free_question)};
    g_ptr_array_add(article->paragraphs, paragraph);
    return paragraph;
}

SmQuestion *sm_paragraph_add_question(SmParagraph *paragraph, const char *id, const char *text) {
    SmQuestion *question = g_new(SmQuestion, 1);
    *question = (SmQuestion){.id = g_strdup(id),
                             .text = g_strdup(text),
                             .mark = SM_NO_SPAN,
                             .anaphor = SM_NO_SPAN,
                             .answers = answers_new(),
                             .lenient_answers = answers_new()};
    g_ptr_array_add(paragraph->questions, question);
    return question;
}

void sm_answers_add(GArray *answers, const char *text, SmSpan span) {
    SmAnswer answer = {g_strdup(text), span};
    g_array_append_val(answers, answer);
}

void sm_question_set_attribute(SmQuestion *question, const char *name, const char *value) {
    if (!question->attributes)
        question->attributes = cJSON_CreateObject();
    cJSON_DeleteItemFromObjectCaseSensitive(question->attributes, name);
    cJSON_AddStringToObject(question->attributes, name, value);
}

static void clear_tagged_word(void *data) {
    SmTaggedWord *word = data;
    g_free(word->lemma);
    g_free(word->part_of_speech);
    g_free(word->entity);
}

void sm_tagged_words_add(GArray **words, SmSpan span, const char *lemma, const char *part_of_speech,
                         const char *entity) {
    if (!*words) {
        *words = g_array_new(FALSE, FALSE, sizeof(SmTaggedWord));
        g_array_set_clear_func(*words, clear_tagged_word);
    }
    SmTaggedWord word = {span, g_strdup(lemma ? lemma : ""),
                         g_strdup(part_of_speech ? part_of_speech : ""),
                         g_strdup(entity ? entity : "")};
    g_array_append_val(*words, word);
}

static void tag_excerpt(SmParagraph *paragraph, SmExcerpt excerpt, const GArray *tags) {
    const SmTaggedWord *word = (const SmTaggedWord *)tags->data, *end = word + tags->len;
    word += SM_COUNT_BELOW(tags, SmTaggedWord, span.start, excerpt.document_start);
    int32_t shift = excerpt.context_start - excerpt.document_start;
    for (; word < end && word->span.end <= excerpt.document_start + excerpt.length; word++)
        sm_tagged_words_add(&paragraph->tags,
                            (SmSpan){word->span.start + shift, word->span.end + shift}, word->lemma,
                            word->part_of_speech, word->entity);
}

void sm_article_hand_down_tags(SmArticle *article) {
    for (guint p = 0; article->document->tags && p < article->paragraphs->len; p++) {
        SmParagraph *paragraph = article->paragraphs->pdata[p];
        for (guint i = 0; i < paragraph->excerpts->len; i++)
            tag_excerpt(paragraph, g_array_index(paragraph->excerpts, SmExcerpt, i),
                        article->document->tags);
    }
}

void sm_counts_add(cJSON **counts, const char *name, double amount) {
    enum { MAX_NAMES = 100 }; /* names can come from a file, and cJSON searches them one by one */
    if (!*counts)
        *counts = cJSON_CreateObject();
    cJSON *count = sm_json_get(*counts, name);
    if (!count && cJSON_GetArraySize(*counts) >= MAX_NAMES)
        count = sm_json_get(*counts, name = "other");
    if (count)
        cJSON_SetNumberHelper(count, count->valuedouble + amount);
    else
        cJSON_AddNumberToObject(*counts, name, amount);
}

static SmSpan translate(const SmParagraph *paragraph, SmSpan span, bool to_document) {
    for (guint i = 0; i < paragraph->excerpts->len; i++) {
        SmExcerpt excerpt = g_array_index(paragraph->excerpts, SmExcerpt, i);
        int32_t from = to_document ? excerpt.context_start : excerpt.document_start;
        int32_t to = to_document ? excerpt.document_start : excerpt.context_start;
        if (span.start >= from && span.end <= from + excerpt.length)
            return (SmSpan){span.start - from + to, span.end - from + to};
    }
    return SM_NO_SPAN;
}

SmSpan sm_paragraph_to_document(const SmParagraph *paragraph, SmSpan in_context) {
    return translate(paragraph, in_context, true);
}

SmSpan sm_paragraph_from_document(const SmParagraph *paragraph, SmSpan in_document) {
    return translate(paragraph, in_document, false);
}
