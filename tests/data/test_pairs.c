#include "data/pairs.h"
#include "support/check.h"

/* JSON with ' for ", to keep the cases readable. */
static const char *json_file(const char *name, const char *text) {
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return scratch_file(name, json);
}

static GPtrArray *load(const char *path) {
    g_autoptr(GError) error = NULL;
    GPtrArray *articles = sm_pairs_load(path, &error);
    assert_no_error(error);
    return articles;
}

static const char EVERY_FIELD[] =
    "{'spanmix_format':1,'title':'T','kind':'bridging','dropped':{'why':2},'paragraphs':[{"
    "'context':'é 🐕','excerpts':[[0,2,3]],'qas':[{'id':'a','question':'x <ref> 🐕 </ref>',"
    "'answers':[{'text':'é','answer_start':0}],'text_answers':[{'text':'e'}],"
    "'lenient_answers':[{'text':'🐕','answer_start':2}],'is_impossible':false,'mark':[2,16],"
    "'anaphor':[2,3],'attributes':{'form':'name'}},"
    "{'id':'b','question':'?','answers':[],'is_impossible':true}]}],"
    "'document':{'text':'a é 🐕','words':[[0,1],[2,3],[4,5]],'sentences':[0,1],"
    "'mentions':[{'span':[0,5],'entity':3,'head':[2,3],'core_end':3,'is_time':true}]}}";

TEST(every_field_survives_both_kinds_of_file) {
    g_autofree char *expected = g_strdelimit(g_strdup(EVERY_FIELD), "'", '"');
    g_autoptr(GPtrArray) given = load(json_file("given.jsonl", EVERY_FIELD));
    static const char *const names[] = {"copy.json", "copy.jsonl"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(SmPairsWriter) writer = sm_pairs_writer_new(scratch_path(names[i]), NULL);
        sm_pairs_writer_add(writer, given->pdata[0]);
        assert_false(g_file_test(scratch_path(names[i]), G_FILE_TEST_EXISTS));
        assert_true(sm_pairs_writer_commit(writer, NULL));
        g_autoptr(GPtrArray) copy = load(scratch_path(names[i]));
        g_autoptr(cJSON) json = sm_article_to_json(copy->pdata[0]);
        g_autofree char *text = sm_json_print(json, false);
        assert_string_equal(text, expected);
    }
}

TEST(plain_squad_is_marked_by_its_tags) {
    g_autoptr(GPtrArray) articles = load(json_file(
        "plain.json", "{'data':[{'paragraphs':[{'context':'\\ud83d\\udc15 ran','qas':[{'id':7,"
                      "'question':'Zoë <ref>did</ref>.','is_impossible':null,"
                      "'answers':[{'text':'ran','answer_start':2}]}]}]}]}"));
    const SmArticle *article = articles->pdata[0];
    const SmParagraph *paragraph = article->paragraphs->pdata[0];
    const SmQuestion *question = paragraph->questions->pdata[0];
    assert_null(article->kind);
    assert_string_equal(question->id, "7");
    assert_true(sm_span_equal(question->mark, (SmSpan){4, 18}));
    assert_true(sm_span_equal(g_array_index(question->answers, SmAnswer, 0).span, (SmSpan){2, 5}));
}

TEST(every_damaged_field_is_named) {
    static const char *const cases[][3] = {
        {"format':1", "format':2", "format version 2 is newer"},
        {"'bridging'", "'bridge'", "unknown kind 'bridge'"},
        {"'why':2", "'why':-1", "\"why\" must be a count"},
        {"[[0,2,3]]", "[[0,1,3]]", "excerpt 1 differs"},
        {"[[0,2,3]]", "[[0,2,2147483647]]", "\"excerpts\" must be"},
        {"start':0", "start':1", "question 'a': the answer 'é' is not at its offset"},
        {"start':0", "start':2147483647", "is not at its offset"},
        {"start':0", "start':0.5", "\"answer_start\" must be a whole number"},
        {",'answer_start':0", "", "\"answer_start\" is missing"},
        {"'text':'e'", "'text':''", "an answer is empty"},
        {":false", ":true", "it has answers"},
        {"[2,16]", "[2,17]", "\"mark\" must be"},
        {"'anaphor':[2,3]", "'anaphor':[3,2]", "\"anaphor\" must be"},
        {"'name'", "1", "\"form\" must be a string"},
        {"'id':'b'", "'id':'a'", "the id 'a' is used twice"},
        {"'id':'b',", "", "paragraph 1: question 2: \"id\" is missing"},
        {"[4,5]]", "[2,5]]", "word 3"},
        {"'sentences':[0,1]", "'sentences':[0,3]", "\"sentences\" must be"},
        {"'span':[0,5]", "'span':[0,6]", "mention 1: \"span\""},
        {"'core_end':3", "'core_end':6", "\"core_end\""},
        {"'id':'b'", "'id':'b','id':'c'", "\"id\" is given twice"},
        {"'title'", "'context'", "spanmix convert jsonl"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_prepend(g_string_new(EVERY_FIELD), "\r\n");
        assert_int_equal(g_string_replace(text, cases[i][0], cases[i][1], 1), 1);
        GError *error = NULL;
        assert_null(sm_pairs_load(json_file("bad.jsonl", text->str), &error));
        assert_non_null(strstr(error->message, "bad.jsonl:2: "));
        assert_bad_input(&error, cases[i][2]);
    }
}

TEST(a_newer_file_is_refused_whatever_its_shape) {
    GError *error = NULL;
    assert_null(sm_pairs_load(json_file("new.json", "{'spanmix_format':9}"), &error));
    assert_bad_input(&error, "new.json: format version 9 is newer");
    assert_null(sm_pairs_load(json_file("new.jsonl", "{'spanmix_format':9,'header':1}"), &error));
    assert_bad_input(&error, "new.jsonl:1: format version 9 is newer");
}

TEST(a_key_given_twice_is_refused) {
    GError *error = NULL;
    assert_null(sm_pairs_load(json_file("two.json", "{'data':[],'data':[]}"), &error));
    assert_bad_input(&error, "two.json: \"data\" is given twice");
    const char *path = json_file("two.json", "{'data':[{'paragraphs':[],'paragraphs':[]}]}");
    assert_null(sm_pairs_load(path, &error));
    assert_bad_input(&error, "two.json: article 1: \"paragraphs\" is given twice");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_survives_both_kinds_of_file),
        cmocka_unit_test(plain_squad_is_marked_by_its_tags),
        cmocka_unit_test(every_damaged_field_is_named),
        cmocka_unit_test(a_newer_file_is_refused_whatever_its_shape),
        cmocka_unit_test(a_key_given_twice_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
