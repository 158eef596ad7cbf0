/* The formats whose questions are given: squad, mrqa and jsonl. */
#include "data/corpora/reader.h"

#include <string.h>

static bool convert_article(SmArticle *given, void *data, GError **error) {
    SmConversion *conversion = data;
    g_autoptr(SmArticle) article = given;
    if (conversion->options->kind || !article->kind)
        article->kind = conversion->kind;
    const SmParagraph *first = article->paragraphs->len ? article->paragraphs->pdata[0] : NULL;
    const char *own_split = first && !*article->title ? sm_split_of_key(first->context) : NULL;
    return !sm_conversion_wants(conversion, article->title, own_split) ||
           sm_conversion_write(conversion, article, error) ||
           sm_fail_at(error, "%s: ", conversion->path);
}

bool sm_read_squad(SmConversion *conversion, GError **error) {
    return sm_pairs_read(conversion->path, convert_article, conversion, error);
}

/* An answer's text can differ from what its span holds, and a model can only point at the span. */
static bool add_detected_spans(SmQuestion *question, const cJSON *answer, const SmText *context,
                               GError **error) {
    const cJSON *spans = sm_json_array(answer, "char_spans", error), *pair;
    cJSON_ArrayForEach (pair, spans) {
        double first = cJSON_GetNumberValue(cJSON_GetArrayItem(pair, 0));
        double last = cJSON_GetNumberValue(cJSON_GetArrayItem(pair, 1));
        if (!(first >= 0 && first <= last && last < context->n_chars))
            return sm_bad_input(error, "\"char_spans\" must be [first, last] among %d characters",
                                context->n_chars);
        SmSpan span = {(int32_t)first, (int32_t)last + 1};
        g_autofree char *text = sm_text_slice(context, span);
        sm_answers_add(question->answers, text, span);
    }
    return spans != NULL;
}

static bool add_mrqa_question(SmParagraph *paragraph, const SmText *context, const cJSON *json,
                              GError **error) {
    const char *id = sm_json_string(json, "qid", error);
    const char *text = id ? sm_json_string(json, "question", error) : NULL;
    const cJSON *detected = text ? sm_json_array(json, "detected_answers", error) : NULL, *answer;
    const cJSON *accepted = detected ? sm_json_array(json, "answers", error) : NULL;
    if (!accepted)
        return false;
    SmQuestion *question = sm_paragraph_add_question(paragraph, id, text);
    cJSON_ArrayForEach (answer, detected)
        if (!add_detected_spans(question, answer, context, error))
            return false;
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < question->answers->len; i++)
        g_hash_table_add(known, g_array_index(question->answers, SmAnswer, i).text);
    cJSON_ArrayForEach (answer, accepted) {
        if (!cJSON_IsString(answer))
            return sm_bad_input(error, "\"answers\" must hold strings");
        if (*answer->valuestring && g_hash_table_add(known, answer->valuestring))
            sm_answers_add(question->answers, answer->valuestring, SM_NO_SPAN);
    }
    return true;
}

static bool convert_mrqa_record(SmConversion *conversion, const cJSON *record, size_t number,
                                void *stem, GError **error) {
    if (sm_json_get(record, "header"))
        return true;
    const char *text = sm_json_string(record, "context", error);
    const cJSON *questions = text ? sm_json_array(record, "qas", error) : NULL, *question;
    if (!questions)
        return false;
    g_autofree char *title = g_strdup_printf("%s:%zu", (const char *)stem, number);
    if (!sm_conversion_wants(conversion, title, sm_split_of_key(text)))
        return true;
    g_autoptr(SmArticle) article = sm_article_new(title, conversion->kind);
    SmParagraph *paragraph = sm_article_add_paragraph(article, text);
    g_auto(SmText) context = sm_text_index(text);
    size_t n_read = 0;
    cJSON_ArrayForEach (question, questions) {
        n_read++;
        if (!add_mrqa_question(paragraph, &context, question, error))
            return sm_fail_at(error, "question %zu: ", n_read);
    }
    return sm_conversion_write(conversion, article, error);
}

bool sm_read_mrqa(SmConversion *conversion, GError **error) {
    g_autofree char *stem = sm_file_stem(conversion->path);
    return sm_conversion_read_records(conversion, convert_mrqa_record, stem, error);
}

/* Neighbouring lines with one title make an article, and those with one context a paragraph. */
typedef struct {
    const char *stem;
    SmIdSet *ids;
    SmArticle *article;
    SmParagraph *paragraph;
    bool is_wanted;
} Grouping;

static bool end_group(SmConversion *conversion, Grouping *grouping, GError **error) {
    g_autoptr(SmArticle) article = g_steal_pointer(&grouping->article);
    return !article || !grouping->is_wanted || sm_conversion_write(conversion, article, error);
}

static bool find_paragraph(SmConversion *conversion, Grouping *grouping, const char *title,
                           const char *context, GError **error) {
    enum { MAX_PARAGRAPHS = 1000 }; /* keeps memory flat where all lines have one title */
    bool has_same_title = grouping->article && strcmp(grouping->article->title, title) == 0;
    if (has_same_title && strcmp(grouping->paragraph->context, context) == 0)
        return true;
    if (!has_same_title || !*title || grouping->article->paragraphs->len == MAX_PARAGRAPHS) {
        if (!end_group(conversion, grouping, error))
            return false;
        grouping->article = sm_article_new(title, conversion->kind);
        grouping->is_wanted =
            sm_conversion_wants(conversion, title, *title ? NULL : sm_split_of_key(context));
    }
    grouping->paragraph = sm_article_add_paragraph(grouping->article, context);
    return true;
}

/* From {"text": [...], "answer_start": [...]} to SQuAD's list, where none means "no answer". */
static bool list_answers(cJSON *question, GError **error) {
    if (!cJSON_IsObject(sm_json_get(question, "answers")))
        return true;
    g_autoptr(cJSON) columns = cJSON_DetachItemFromObjectCaseSensitive(question, "answers");
    const cJSON *texts = sm_json_array(columns, "text", error), *text;
    const cJSON *starts = texts ? sm_json_array(columns, "answer_start", error) : NULL;
    if (!starts)
        return sm_fail_at(error, "\"answers\": ");
    if (cJSON_GetArraySize(texts) != cJSON_GetArraySize(starts))
        return sm_bad_input(error, "\"answers\": \"text\" and \"answer_start\" differ in length");
    cJSON *answers = cJSON_AddArrayToObject(question, "answers");
    const cJSON *start = starts->child;
    cJSON_ArrayForEach (text, texts) {
        cJSON *answer = cJSON_CreateObject();
        cJSON_AddItemToObject(answer, "text", cJSON_Duplicate(text, false));
        cJSON_AddItemToObject(answer, "answer_start", cJSON_Duplicate(start, false));
        cJSON_AddItemToArray(answers, answer);
        start = start->next;
    }
    if (!sm_json_get(question, "is_impossible"))
        cJSON_AddBoolToObject(question, "is_impossible", !texts->child);
    return true;
}

static bool convert_line(SmConversion *conversion, const cJSON *record, size_t number, void *data,
                         GError **error) {
    Grouping *grouping = data;
    const char *text = sm_json_string(record, "context", error);
    const char *title = cJSON_GetStringValue(sm_json_get(record, "title"));
    if (!text || !find_paragraph(conversion, grouping, title ? title : "", text, error))
        return false;
    g_autoptr(cJSON) question = cJSON_Duplicate(record, true);
    g_autofree char *id = g_strdup_printf("%s:%zu", grouping->stem, number);
    if (!sm_json_get(question, "id"))
        cJSON_AddStringToObject(question, "id", id);
    g_auto(SmText) context = sm_text_index(text);
    if (!list_answers(question, error) ||
        !sm_paragraph_add_json(grouping->paragraph, &context, question, error))
        return false;
    /* Checked here too, so that the error names this line and not the article's last. */
    GPtrArray *questions = grouping->paragraph->questions;
    return sm_id_set_add_question(grouping->ids, questions->pdata[questions->len - 1], error);
}

bool sm_read_jsonl(SmConversion *conversion, GError **error) {
    g_autofree char *stem = sm_file_stem(conversion->path);
    g_autoptr(SmIdSet) ids = sm_id_set_new();
    Grouping grouping = {.stem = stem, .ids = ids};
    bool ok =
        sm_conversion_read_records(conversion, convert_line, &grouping, error) &&
        (end_group(conversion, &grouping, error) || sm_fail_at(error, "%s: ", conversion->path));
    sm_article_free(grouping.article);
    return ok;
}
