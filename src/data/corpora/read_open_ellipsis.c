/* open-ellipsis.tsv: stand-off ellipses in GUM and LitBank, as word positions. */
#include "data/corpora/anaphora.h"
#include "data/corpora/conll.h"
#include "data/corpora/conllu.h"

#include <string.h>

enum { CORPUS, DOCUMENT, SPLIT, KIND, TRIGGER, START, END, TRIGGER_WORD, N_COLUMNS = 10 };
static const char HEADER[] =
    "corpus\tdocument\tsplit\tkind\ttrigger\tstart\tend\ttrigger_word\tfirst_word\tlast_word";

static const struct Corpus {
    const char *name, *extension;
    SmSourceReader read;
    const char *genre;
} corpora[] = {{"gum", ".conllu", sm_conllu_read, NULL},
               {"litbank", ".conll", sm_conll_read, "fiction"}};

/* The rows of one document. */
typedef struct {
    char *name;
    bool is_wanted;
    SmSource *source; /* NULL without its text */
    size_t n_rows;
} Document;

static void free_document(void *data) {
    Document *document = data;
    g_free(document->name);
    sm_source_free(document->source);
    g_free(document);
}

static bool open_document(SmConversion *conversion, Document *document, char **cells,
                          GError **error) {
    const struct Corpus *corpus = sm_table_find(corpora, cells[CORPUS], "corpus", error);
    if (!corpus || !sm_split_find(cells[SPLIT], error))
        return false;
    document->is_wanted = sm_conversion_wants(conversion, document->name, cells[SPLIT]);
    g_autofree char *file_name = g_strconcat(document->name, corpus->extension, NULL);
    const char *path;
    if (!sm_conversion_find_text(conversion, file_name, &path, error))
        return false;
    if (!document->is_wanted || !path)
        return true;
    if (!(document->source = sm_source_load_joined(corpus->read, path, error)))
        return false;
    g_array_set_size(document->source->mentions, 0);
    if (corpus->genre)
        document->source->genre = corpus->genre;
    return true;
}

static bool add_case(SmSource *source, char **cells, GError **error) {
    int32_t places[3]; /* of the trigger, and the antecedent's first and last word */
    for (int i = 0; i < 3; i++) {
        guint64 number, past = TRIGGER + i == END;
        if (source->words->len == 0 ||
            !g_ascii_string_to_unsigned(cells[TRIGGER + i], 10, past, source->words->len - 1 + past,
                                        &number, NULL))
            return sm_bad_input(error, "'%s' is not a position among the %u words of %s",
                                cells[TRIGGER + i], source->words->len, source->name);
        places[i] = (int32_t)(number - past);
        const char *found = g_array_index(source->words, SmSourceWord, places[i]).form;
        if (strcmp(found, cells[TRIGGER_WORD + i]) != 0)
            return sm_bad_input(error,
                                "word %d of %s is '%s', not '%s'; the text is from another "
                                "version of the corpus",
                                places[i], source->name, found, cells[TRIGGER_WORD + i]);
    }
    if (places[1] > places[2])
        return sm_bad_input(error, "the antecedent ends before it starts");
    int32_t entity = (int32_t)source->links->len;
    SmLink link = {source->mentions->len, entity, NULL};
    g_array_append_val(source->links, link);
    sm_source_add_mention(source, (SmSpan){places[0], places[0] + 1}, -1);
    sm_source_add_mention(source, (SmSpan){places[1], places[2] + 1}, entity);
    return true;
}

static bool read_row(SmConversion *conversion, const char *line, GPtrArray *documents,
                     GHashTable *by_name, GError **error) {
    g_auto(GStrv) cells = g_strsplit(line, "\t", 0);
    if (g_strv_length(cells) != N_COLUMNS)
        return sm_bad_input(error, "expected %d columns separated by tabs, not %u", N_COLUMNS,
                            g_strv_length(cells));
    const SmKind *kind = sm_kind_find(cells[KIND], error);
    if (kind != conversion->kind)
        return kind != NULL;
    Document *document = g_hash_table_lookup(by_name, cells[DOCUMENT]);
    if (!document) {
        document = g_new0(Document, 1);
        document->name = g_strdup(cells[DOCUMENT]);
        g_ptr_array_add(documents, document);
        g_hash_table_insert(by_name, document->name, document);
        if (!open_document(conversion, document, cells, error))
            return false;
    }
    document->n_rows++;
    return !document->source || add_case(document->source, cells, error);
}

static bool write_document(SmConversion *conversion, const Document *document, GError **error) {
    if (document->source)
        return sm_anaphora_write_source(conversion, document->source, error);
    return !document->is_wanted ||
           sm_conversion_write_textless(conversion, document->name, document->n_rows, error);
}

bool sm_read_open_ellipsis(SmConversion *conversion, GError **error) {
    g_autoptr(SmLines) lines = sm_lines_open(conversion->path, error);
    if (!lines)
        return false;
    g_autoptr(GPtrArray) documents = g_ptr_array_new_with_free_func(free_document);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (char *line; (line = sm_lines_next(lines));)
        if (*g_strstrip(line) && strcmp(line, HEADER) != 0 &&
            !read_row(conversion, line, documents, by_name, error))
            return sm_lines_blame(lines, error);
    if (!sm_lines_finish(lines, error))
        return false;
    for (guint i = 0; i < documents->len; i++)
        if (!write_document(conversion, documents->pdata[i], error))
            return false;
    return true;
}
