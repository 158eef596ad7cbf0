#include "corpora/convert.h"

#include "base/paths.h"
#include "corpora/files.h"
#include "corpora/guess.h"
#include "corpora/reader.h"
#include "text/english.h"

#include <string.h>

enum {
    GIVES_DOCUMENTS = 1 << 8,
    FORMS_QUESTIONS = 1 << 0, /* so --context applies */
    ASKS = FORMS_QUESTIONS | GIVES_DOCUMENTS,
    TAKES_TEXT = 1 << 1,
    NEEDS_TEXT = 1 << 2 | TAKES_TEXT,
    TAKES_LAST_CASE = 1 << 3,
    TAKES_TAGS = 1 << 4,
    HAS_TREES = 1 << 5,
    BORROWS_TREES = 1 << 6,         /* from CoNLL-U files under --text */
    HAS_DEFAULT_KIND = 1 << 7,      /* the first of its kinds */
    ELLIPSES_IN_DOCUMENTS = 1 << 9, /* it has ellipses, but gives them only as a layer */
};

typedef struct {
    const char *name;
    const char *summary;
    const char *kinds;   /* as " a b "; NULL for any, with squad as the default */
    const char *endings; /* of the files to take from a folder */
    bool (*read)(SmConversion *conversion, GError **error);
    int traits;
} Format;

/* clang-format off */
static const Format formats[] = {
    {"squad", "SQuAD 1.1 and 2.0 JSON, or pairs",
     NULL, ".json", sm_read_squad, 0},
    {"mrqa", "MRQA 2019 JSON Lines",
     NULL, ".jsonl", sm_read_mrqa, 0},
    {"jsonl", "Hugging Face JSON Lines, or a list of such records",
     NULL, ".jsonl .json", sm_read_jsonl, 0},
    {"conll", "CoNLL-2012: OntoNotes, WikiCoref, LitBank, GUM; SemEval",
     " coref ", ".conll gold_conll", sm_read_conll, ASKS | TAKES_TEXT | TAKES_TAGS | BORROWS_TREES},
    {"conllu", "CoNLL-U with Entity and Bridge: CorefUD, GUM",
     " coref bridging ", ".conllu", sm_read_conllu, ASKS | TAKES_TAGS | HAS_TREES},
    {"conll-ua", "CoNLL-UA: ARRAU, CODI-CRAC",
     " coref bridging ", ".conllua .CONLLUA .conll-ua .conllup", sm_read_conll_ua, ASKS},
    {"webanno", "WebAnno TSV 3: INCEpTION, GUM, GUMBridge",
     " coref bridging ", ".tsv", sm_read_webanno, ASKS | BORROWS_TREES | ELLIPSES_IN_DOCUMENTS},
    {"brat", "brat's NAME.ann beside NAME.txt",
     " coref bridging ", ".ann", sm_read_brat, ASKS | ELLIPSES_IN_DOCUMENTS},
    {"clusters", "JSON Lines of e2e-coref, fastcoref, Maverick, PreCo",
     " coref ", ".jsonlines .jsonl .json", sm_read_clusters, ASKS},
    {"mmax", "WikiCoref; ISNotes, with --text ONTONOTES",
     " coref bridging ", "_words.xml _entity_level.xml", sm_read_mmax, ASKS | TAKES_TEXT},
    {"ptb", "pairs generated from constituency trees",
     " bridging vpe sluice ", ".ptb .mrg .parse", sm_read_ptb, HAS_DEFAULT_KIND},
    {"ud", "pairs generated from dependency trees in CoNLL-U",
     " vpe sluice ", ".conllu", sm_read_ud, GIVES_DOCUMENTS},
    {"anand-mccloskey", "sluices in the New York Times",
     " sluice ", ".jsons .jsonl", sm_read_anand_mccloskey, ASKS},
    {"opensubtitles", "sluices in film subtitles",
     " sluice ", ".jsons .jsonl", sm_read_opensubtitles, ASKS},
    {"bos-spenader", "VP ellipses, with --text RAW_WSJ",
     " vpe ", ".ann", sm_read_bos_spenader, ASKS | NEEDS_TEXT | TAKES_LAST_CASE},
    {"open-ellipsis", "open-ellipsis.tsv, with --text GUM --text LITBANK",
     " vpe sluice ", ".tsv", sm_read_open_ellipsis, ASKS | NEEDS_TEXT},
    {"marked", "plain text, as in: [a bike|1] ... [the chain|<1]",
     " squad sluice vpe coref bridging ", ".txt", sm_read_marked, ASKS},
    {"documents", "the output of --kind document, for its ellipses",
     " vpe sluice ", ".jsonl .json", sm_read_documents, FORMS_QUESTIONS},
};
/* clang-format on */

char *sm_convert_describe_formats(void) {
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *kinds = g_strdup(formats[i].kinds ? formats[i].kinds : "any");
        g_string_append_printf(text, "  %-17s%s (%s)\n", formats[i].name, formats[i].summary,
                               g_strstrip(kinds));
    }
    return g_string_free(text, FALSE);
}

static bool asks_for_documents(const SmConvertOptions *options) {
    return g_strcmp0(options->kind, "document") == 0;
}

static const SmKind *choose_kind(const Format *format, const SmConvertOptions *options,
                                 GError **error) {
    const char *name = options->kind;
    if (asks_for_documents(options) && !(format->traits & GIVES_DOCUMENTS)) {
        sm_bad_input(error, "the format %s gives only questions, so --kind document does not apply",
                     format->name);
        return NULL;
    }
    if (asks_for_documents(options)) {
        bool is_of_one_ellipsis =
            strcmp(format->kinds, " vpe ") == 0 || strcmp(format->kinds, " sluice ") == 0;
        if (!is_of_one_ellipsis)
            return sm_kind_find(name, error);
        name = NULL;
    }
    if (!format->kinds)
        return sm_kind_find(name ? name : "squad", error);
    g_autofree char *kinds = g_strstrip(g_strdup(format->kinds));
    g_auto(GStrv) list = g_strsplit(kinds, " ", 0);
    if (name ? sm_word_is_in(name, format->kinds) : !list[1] || format->traits & HAS_DEFAULT_KIND)
        return sm_kind_find(name ? name : list[0], error);
    g_autofree char *choices = g_strjoinv(" or ", list);
    sm_bad_input(error, "the format %s needs --kind %s%s%s%s", format->name, choices,
                 name ? ", not " : "", name ? name : "",
                 format->traits & ELLIPSES_IN_DOCUMENTS && name &&
                         sm_word_is_in(name, " vpe sluice ")
                     ? "; for ellipses, give --kind document, and then run `spanmix convert "
                       "documents` on the result"
                     : "");
    return NULL;
}

static bool check_options(SmConversion *conversion, const Format *format, GError **error) {
    static const char *const antecedents[] = {"first", "nearest"};
    const SmConvertOptions *options = conversion->options;
    bool of_documents = asks_for_documents(options);
    bool asks = format->traits & FORMS_QUESTIONS && conversion->kind->asking != SM_ASK_GIVEN &&
                !of_documents;
    bool borrows_trees = options->tree_triggers && format->traits & BORROWS_TREES;
    bool asks_mentions = asks && conversion->kind->scoring == SM_SCORE_COREF;
    const struct {
        const char *name;
        bool is_given, applies;
    } checks[] = {
        {"--context", options->context && strcmp(options->context, "document") != 0, asks},
        {"--text", options->text_folders, format->traits & TAKES_TEXT || borrows_trees},
        {"--antecedent", options->antecedent, asks_mentions},
        {"--anaphoric-only", options->anaphoric_only, asks_mentions},
        {"--last-case-only", options->last_case_only, format->traits & TAKES_LAST_CASE && asks},
        {"--word-tags", options->word_tags, format->traits & TAKES_TAGS && asks},
        {"--layers", options->layers, of_documents},
        {"--thin", options->thin, of_documents},
        {"--tree-triggers", options->tree_triggers,
         of_documents && format->traits & (HAS_TREES | BORROWS_TREES)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        if (checks[i].is_given && !checks[i].applies)
            return sm_bad_input(error, "%s does not apply to the format %s with --kind %s",
                                checks[i].name, format->name,
                                of_documents ? options->kind : conversion->kind->name);
    if ((format->traits & NEEDS_TEXT) == NEEDS_TEXT && !options->text_folders)
        return sm_bad_input(error, "the format %s holds no text; give its folder with --text",
                            format->name);
    if (borrows_trees && !options->text_folders)
        return sm_bad_input(
            error,
            "the format %s holds no trees; give the folder of their CoNLL-U files with --text",
            format->name);
    if (of_documents && !(conversion->documents = sm_document_set_new(options, error)))
        return false;
    if (options->antecedent &&
        !sm_table_find(antecedents, options->antecedent, "antecedent", error))
        return false;
    conversion->answers_nearest = g_strcmp0(options->antecedent, "nearest") == 0;
    return sm_context_rule_parse(options->context ? options->context : "paper", conversion->kind,
                                 &conversion->context, error) ||
           sm_fail_at(error, "--");
}

/* Adds to an error about the input the format that it seems to have, if that is another. */
static bool suggest_format(const Format *format, const char *input, GError **error) {
    if (!error || !g_error_matches(*error, SM_ERROR, SM_ERROR_INPUT))
        return false;
    const char *likely = sm_guess_format(input);
    if (likely && strcmp(likely, format->read == sm_read_ud ? "conllu" : format->name) != 0) {
        g_autoptr(GError) cause = g_steal_pointer(error);
        sm_bad_input(error, "%s; it looks like the format %s, so try `spanmix convert %s`",
                     cause->message, likely, likely);
    }
    return false;
}

static bool list_files(const SmConvertOptions *options, const Format *format, GPtrArray *paths,
                       GError **error) {
    for (char **input = options->inputs; *input; input++)
        if (!sm_files_find(*input, format->endings, paths, error))
            return suggest_format(format, *input, error);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!sm_path_check_apart(options->output, &path, 1, error))
            return false;
        if (!g_hash_table_add(seen, g_canonicalize_filename(path, NULL)))
            return sm_bad_input(error, "%s: the file is used twice", path);
    }
    return true;
}

bool sm_convert(const SmConvertOptions *options, GError **error) {
    const Format *format = sm_table_find(formats, options->format, "format", error);
    g_auto(SmConversion) conversion = {.options = options};
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (!format || !list_files(options, format, paths, error))
        return false;
    if (!(conversion.kind = choose_kind(format, options, error)) ||
        !check_options(&conversion, format, error))
        return suggest_format(format, paths->pdata[0], error);
    if (!sm_conversion_start(&conversion, error))
        return false;
    for (guint i = 0; i < paths->len; i++) {
        conversion.path = paths->pdata[i];
        if (!format->read(&conversion, error) || !sm_conversion_end_file(&conversion, error))
            return suggest_format(format, conversion.path, error);
    }
    return sm_conversion_finish(&conversion, error) ||
           suggest_format(format, paths->pdata[0], error);
}
