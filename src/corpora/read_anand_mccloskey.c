/* Sluices in the New York Times (Anand and McCloskey 2015), as Rønning's JSON Lines. The layout is
 * inferred from the two programs that read it. */
#include "corpora/files.h"
#include "corpora/records.h"
#include "corpora/sluice.h"

#include <string.h>

/* A record's sentences, joined by spaces. */
typedef struct {
    GString *joined;
    GArray *sentences; /* of SmSpan */
    int sluice_sentence;
    SmText text;
} Passage;

static void clear_passage(Passage *passage) {
    g_string_free(passage->joined, TRUE);
    g_array_unref(passage->sentences);
    sm_text_clear(&passage->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Passage, clear_passage)

static bool add_sentence(Passage *passage, const cJSON *json, const char *key, GError **error) {
    g_autofree char *sentence = g_strdup(sm_json_string(json, "string", error));
    if (!sentence)
        return sm_fail_at(error, "\"%s\": ", key);
    if (!*g_strstrip(sentence))
        return true;
    guint n_before = passage->sentences->len;
    int32_t start = n_before ? g_array_index(passage->sentences, SmSpan, n_before - 1).end + 1 : 0;
    g_array_append_val(passage->sentences, ((SmSpan){start, start + sm_count_chars(sentence)}));
    g_string_append(g_string_append(passage->joined, n_before ? " " : ""), sentence);
    return true;
}

static bool add_neighbours(Passage *passage, const cJSON *record, const char *key, GError **error) {
    const cJSON *sentences = sm_json_array(record, key, error), *sentence;
    cJSON_ArrayForEach (sentence, sentences)
        if (!add_sentence(passage, sentence, key, error))
            return false;
    return sentences != NULL;
}

static bool read_passage(Passage *passage, const cJSON *record, GError **error) {
    if (!add_neighbours(passage, record, "before", error))
        return false;
    passage->sluice_sentence = (int)passage->sentences->len;
    if (!add_sentence(passage, sm_json_get(sm_json_get(record, "match"), "sentence"),
                      "match.sentence", error))
        return false;
    if (passage->sluice_sentence == (int)passage->sentences->len)
        return sm_bad_input(error, "the sluice's sentence is empty");
    if (!add_neighbours(passage, record, "after", error))
        return false;
    passage->text = sm_text_index(passage->joined->str);
    return true;
}

/* The span is absent if the piece's sentence is not in the passage. */
static bool locate_piece(const Passage *passage, const cJSON *piece, SmSpan *span, GError **error) {
    const char *line = sm_json_string(piece, "lineText", error);
    int64_t start, end;
    if (!line || !sm_json_integer(piece, "start", 0, sm_count_chars(line), &start, error) ||
        !sm_json_integer(piece, "end", start, INT32_MAX, &end, error))
        return sm_fail_at(error, "\"offsets\": ");
    int found =
        sm_find_sentence(&passage->text, passage->sentences, line, passage->sluice_sentence);
    *span = SM_NO_SPAN;
    if (found < 0)
        return true;
    SmSpan sentence = g_array_index(passage->sentences, SmSpan, found);
    int64_t shift = sentence.start - (int64_t)strspn(line, " \t\r\n");
    *span = sm_text_trim(&passage->text,
                         (SmSpan){(int32_t)CLAMP(start + shift, sentence.start, sentence.end),
                                  (int32_t)CLAMP(end + shift, sentence.start, sentence.end)});
    return true;
}

static bool equal_but_for_spaces(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " \t\r\n");
        b += strspn(b, " \t\r\n");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

enum { IS_DISCONTIGUOUS = 1, IS_MISPLACED = 2, IS_LOST = 4 };

/* An antecedent that is no span keeps its wording, for scoring. */
static bool add_antecedent(SmQuestionBuilder *builder, const Passage *passage,
                           const cJSON *antecedent, int *flags, GError **error) {
    const char *wording = sm_json_string(antecedent, "text", error);
    const cJSON *pieces = wording ? sm_json_array(antecedent, "offsets", error) : NULL, *piece;
    if (!pieces)
        return sm_fail_at(error, "\"Antecedent\": ");
    SmSpan extent = {INT32_MAX, -1}, span = SM_NO_SPAN;
    cJSON_ArrayForEach (piece, pieces) {
        sm_quota_spend(sm_question_builder_quota(builder), passage->text.n_chars); /* the search */
        if (!sm_question_builder_check(builder, error) ||
            !locate_piece(passage, piece, &span, error))
            return false;
        extent = (SmSpan){MIN(extent.start, span.start), MAX(extent.end, span.end)};
    }
    if (!pieces->child || !sm_span_is_present(extent) || equal_but_for_spaces(wording, "")) {
        *flags |= IS_LOST | (cJSON_GetArraySize(pieces) > 1 ? IS_DISCONTIGUOUS : 0);
        return true;
    }
    g_autofree char *found = sm_text_slice(&passage->text, extent);
    if (equal_but_for_spaces(found, wording)) {
        sm_question_builder_answer(builder, extent);
    } else {
        *flags |= pieces->child->next ? IS_DISCONTIGUOUS : IS_MISPLACED;
        sm_question_builder_text_answer(builder, extent, wording);
    }
    return true;
}

/* Each annotator's first antecedent. */
static GPtrArray *list_antecedents(const cJSON *record) {
    GPtrArray *antecedents = g_ptr_array_new();
    const cJSON *annotations = sm_json_get(record, "annotations"), *annotation;
    cJSON_ArrayForEach (annotation, annotations) {
        const cJSON *marked = sm_json_get(sm_json_get(annotation, "tags"), "Antecedent");
        if (marked && marked->child)
            g_ptr_array_add(antecedents, marked->child);
    }
    return antecedents;
}

static bool ask(SmConversion *conversion, SmArticle *article, const char *name, const cJSON *record,
                GError **error) {
    g_auto(Passage) passage = {.joined = g_string_new(NULL),
                               .sentences = g_array_new(FALSE, FALSE, sizeof(SmSpan))};
    if (!read_passage(&passage, record, error))
        return false;
    g_autoptr(GPtrArray) antecedents = list_antecedents(record);
    SmSpan sentence = g_array_index(passage.sentences, SmSpan, passage.sluice_sentence);
    const cJSON *remnant =
        sm_json_get(sm_json_get(sm_json_get(record, "match"), "sluice"), "string");
    SmSpan trigger = sm_find_remnant(&passage.text, sentence, cJSON_GetStringValue(remnant));
    if (!sm_span_is_present(trigger))
        trigger = sm_find_remnant(&passage.text, sentence, NULL);
    if (antecedents->len == 0 || !sm_span_is_present(trigger)) {
        sm_article_drop(article, antecedents->len ? "the sluice's sentence has no wh-word"
                                                  : "no annotator marked an antecedent");
        return true;
    }
    g_autoptr(SmQuestionBuilder) builder =
        sm_question_builder_new(article, &passage.text, passage.sentences, &conversion->context);
    g_autofree char *id = sm_conversion_claim_name(conversion, name);
    SmQuestion *question = sm_question_builder_ask(builder, id, trigger, trigger.end);
    int flags = 0;
    for (guint i = 0; i < antecedents->len; i++)
        if (!add_antecedent(builder, &passage, antecedents->pdata[i], &flags, error))
            return sm_question_builder_check(builder, NULL) ? false
                                                            : sm_conversion_refuse(conversion);
    sm_question_set_attribute(question, "discontiguous", flags & IS_DISCONTIGUOUS ? "yes" : "no");
    if (flags & IS_DISCONTIGUOUS)
        sm_conversion_note(conversion, "with a discontiguous antecedent, which only scoring uses");
    if (flags & IS_LOST)
        sm_conversion_note(conversion, "less an antecedent that is empty or outside the record");
    if (flags & IS_MISPLACED)
        sm_damage_add(&conversion->damage, SM_MENDED, 1,
                      "with an antecedent that is not at its offsets, which only scoring uses",
                      "%s: an antecedent of '%s' is not at its offsets", conversion->path, id);
    return sm_question_builder_check(builder, error) || sm_conversion_refuse(conversion);
}

static char *metadata_text(const cJSON *record, const char *key, GError **error) {
    const cJSON *metadata = sm_json_get(record, "metadata");
    if (cJSON_IsNumber(sm_json_get(metadata, key)))
        return sm_json_print(sm_json_get(metadata, key), false);
    char *text = g_strdup(sm_json_string(metadata, key, error));
    if (!text)
        g_prefix_error(error, "\"metadata\": ");
    return text;
}

static bool convert_record(SmConversion *conversion, const SmRecord *given, void *own_split,
                           GError **error) {
    const cJSON *record = given->json;
    g_autofree char *file = metadata_text(record, "file", error);
    g_autofree char *line = file ? metadata_text(record, "line", error) : NULL;
    g_autofree char *node = line ? metadata_text(record, "treeNode", error) : NULL;
    if (!node)
        return false;
    if (!sm_conversion_wants(conversion, file, own_split))
        return true;
    g_autofree char *name = g_strjoin("_", file, line, node, NULL);
    g_autoptr(SmArticle) article = sm_article_new(file, conversion->kind);
    return ask(conversion, article, name, record, error) &&
           sm_conversion_write(conversion, article, error);
}

bool sm_read_anand_mccloskey(SmConversion *conversion, GError **error) {
    /* The paper's split is three files: train.jsons, val.jsons and test.jsons. */
    g_autofree char *stem = sm_file_stem(conversion->path);
    const char *own_split = sm_split_find(strcmp(stem, "val") == 0 ? "dev" : stem, NULL);
    return sm_records_convert(conversion, convert_record, (void *)own_split, error);
}
