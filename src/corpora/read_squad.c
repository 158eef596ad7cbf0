/* SQuAD JSON, which is a pairs file already: it is checked, mended, split, and given a kind. */
#include "corpora/files.h"
#include "corpora/given_questions.h"

/* The questions of one paragraph, which are taken out so that a bad one cannot spoil its article.
 */
typedef struct {
    size_t number;
    cJSON *records;
} Questions;

static void clear_questions(void *questions) {
    cJSON_Delete(((Questions *)questions)->records);
}

/* Also removes the paragraphs that are malformed. */
static GArray *take_questions(cJSON *article, const char *place, SmDamage *damage) {
    GArray *taken = g_array_new(FALSE, FALSE, sizeof(Questions));
    g_array_set_clear_func(taken, clear_questions);
    cJSON *paragraphs = sm_json_get(article, "paragraphs");
    size_t number = 1;
    for (cJSON *paragraph = cJSON_IsArray(paragraphs) ? paragraphs->child : NULL, *next; paragraph;
         paragraph = next, number++) {
        next = paragraph->next;
        g_autoptr(GError) fault = NULL;
        if (sm_json_string(paragraph, "context", &fault) &&
            sm_json_array(paragraph, "qas", &fault)) {
            Questions questions = {number,
                                   cJSON_DetachItemFromObjectCaseSensitive(paragraph, "qas")};
            g_array_append_val(taken, questions);
            cJSON_AddArrayToObject(paragraph, "qas");
            continue;
        }
        sm_damage_add(damage, SM_DROPPED,
                      (size_t)MAX(cJSON_GetArraySize(sm_json_get(paragraph, "qas")), 1),
                      SM_MALFORMED_RECORD, "%s: paragraph %zu: %s", place, number, fault->message);
        cJSON_Delete(cJSON_DetachItemViaPointer(paragraphs, paragraph));
    }
    return taken;
}

typedef struct {
    SmConversion *conversion;
    char *stem;
    size_t n_articles;
} File;

static void add_questions(const File *file, SmParagraph *paragraph, Questions questions,
                          const char *article_place) {
    SmDamage *damage = &file->conversion->damage;
    g_auto(SmGivenQuestions) given = sm_given_questions_init(paragraph);
    g_autofree char *place = g_strdup_printf("%s: paragraph %zu", article_place, questions.number);
    size_t number = 0;
    cJSON *record;
    cJSON_ArrayForEach (record, questions.records) {
        g_autofree char *id = g_strdup_printf("%s:%zu:%zu:%zu", file->stem, file->n_articles,
                                              questions.number, ++number);
        if (sm_record_supply_id(record, id))
            sm_damage_add(damage, SM_MENDED, 1, SM_ID_FROM_PLACE, "%s: question %zu has no id",
                          place, number);
        sm_given_questions_add(&given, record, place, damage);
    }
}

static bool convert_article(cJSON *json, const char *place, void *data, GError **error) {
    File *file = data;
    SmConversion *conversion = file->conversion;
    file->n_articles++;
    sm_record_spell_number(json, "title");
    g_autoptr(GArray) taken = take_questions(json, place, &conversion->damage);
    g_autoptr(GError) fault = NULL;
    g_autoptr(SmArticle) article = sm_article_from_json(json, &fault);
    if (!article) {
        size_t n_questions = 0;
        for (guint p = 0; p < taken->len; p++)
            n_questions += (size_t)cJSON_GetArraySize(g_array_index(taken, Questions, p).records);
        sm_damage_add(&conversion->damage, SM_DROPPED, MAX(n_questions, 1), SM_MALFORMED_RECORD,
                      "%s: %s", place, fault->message);
        return true;
    }
    if (sm_kind_is_document(article->kind))
        return sm_bad_input(error,
                            "%s: the file holds documents, which need no converting; `spanmix "
                            "convert documents` asks about their ellipses",
                            place);
    if (conversion->options->kind || !article->kind)
        article->kind = conversion->kind;
    const SmParagraph *first = article->paragraphs->len ? article->paragraphs->pdata[0] : NULL;
    const char *own_split = first && !*article->title ? sm_split_of_key(first->context) : NULL;
    if (!sm_conversion_wants(conversion, article->title, own_split))
        return true;
    for (guint p = 0; p < taken->len; p++)
        add_questions(file, article->paragraphs->pdata[p], g_array_index(taken, Questions, p),
                      place);
    return sm_conversion_write(conversion, article, error);
}

bool sm_read_squad(SmConversion *conversion, GError **error) {
    g_autofree char *stem = sm_file_stem(conversion->path);
    return sm_pairs_read_json(conversion->path, convert_article, &(File){conversion, stem, 0},
                              error);
}
