/* The MRQA 2019 shared task: a header line, then a context with its questions a line. */
#include "data/corpora/reader.h"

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
