/* What a corpus reader has to work with. A new format is a function here and a row in convert.c. */
#pragma once
#include "base/input.h"
#include "corpora/convert.h"
#include "corpora/damage.h"
#include "corpora/document_set.h"
#include "corpora/source.h"
#include "corpora/split.h"
#include "data/id_set.h"
#include "data/pairs.h"
#include "text/question_builder.h"

#define SM_MALFORMED_RECORD "the record is malformed"

typedef struct {
    const SmConvertOptions *options;
    const SmKind *kind;
    /* NULL unless the kind "document" was asked for. A reader of questions about ellipses then
     * keeps its own kind, and its questions become triggers as they are written. */
    SmDocumentSet *documents;
    SmContextRule context;
    bool answers_nearest;
    const char *path; /* the file that is being read */
    SmDamage damage;  /* in that file */

    /* For the functions below. */
    SmSplitList *split_list;
    GHashTable *text_files; /* name -> path */
    GHashTable *names;      /* name -> how often it was claimed */
    SmPairsWriter *writer;
    SmIdSet *ids;
    size_t n_documents, n_passed_over, n_kept;
    size_t n_usable; /* the file's questions, mentions or trees that were taken */
    bool used_fixed_split, is_refused;
    SmDamage all_damage; /* of the files before */
    size_t n_all_usable;
    cJSON *dropped, *notes;
} SmConversion;

/* Each converts the file at conversion->path. */
bool sm_read_squad(SmConversion *conversion, GError **error);
bool sm_read_mrqa(SmConversion *conversion, GError **error);
bool sm_read_jsonl(SmConversion *conversion, GError **error);
bool sm_read_conll(SmConversion *conversion, GError **error);
bool sm_read_conllu(SmConversion *conversion, GError **error);
bool sm_read_conll_ua(SmConversion *conversion, GError **error);
bool sm_read_webanno(SmConversion *conversion, GError **error);
bool sm_read_brat(SmConversion *conversion, GError **error);
bool sm_read_clusters(SmConversion *conversion, GError **error);
bool sm_read_mmax(SmConversion *conversion, GError **error);
bool sm_read_ptb(SmConversion *conversion, GError **error);
bool sm_read_ud(SmConversion *conversion, GError **error);
bool sm_read_marked(SmConversion *conversion, GError **error);
bool sm_read_documents(SmConversion *conversion, GError **error);
bool sm_read_anand_mccloskey(SmConversion *conversion, GError **error);
bool sm_read_bos_spenader(SmConversion *conversion, GError **error);
bool sm_read_opensubtitles(SmConversion *conversion, GError **error);
bool sm_read_open_ellipsis(SmConversion *conversion, GError **error);

/* Checks the options that no format changes, and opens the output. */
bool sm_conversion_start(SmConversion *conversion, GError **error);
bool sm_conversion_finish(SmConversion *conversion, GError **error);
void sm_conversion_clear(SmConversion *conversion);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SmConversion, sm_conversion_clear)

/* Whether the document is in the split that was asked for. Call it once a document. `own_split` is
 * NULL where the corpus has none. */
bool sm_conversion_wants(SmConversion *conversion, const char *document, const char *own_split);

/* Sets *path to the file with this name under --text, or to NULL. Fails if that is the output. */
bool sm_conversion_find_text(const SmConversion *conversion, const char *name, const char **path,
                             GError **error);

/* The name, with "#2" and so on after it if it was claimed before. The caller frees it. */
char *sm_conversion_claim_name(SmConversion *conversion, const char *name);

/* Counts records that are left out, or something to know about one that is kept. */
void sm_article_drop(SmArticle *article, const char *reason);
void sm_conversion_note(SmConversion *conversion, const char *remark);

/* Writes the article, unless it holds nothing. Masked text is dropped from it, an id that was used
 * before is changed, and it takes over the drops in conversion->damage. Documents are
 * taken out of it, and wait for sm_conversion_finish. */
bool sm_conversion_write(SmConversion *conversion, SmArticle *article, GError **error);

/* Records that a document's cases are dropped because --text lacks it. */
bool sm_conversion_write_textless(SmConversion *conversion, const char *document, size_t n_cases,
                                  GError **error);

/* Gives false, and marks the error that was just set as one that no dropped record can mend. */
bool sm_conversion_refuse(SmConversion *conversion);

/* Applies the rule of corpora/damage.h to the file that was read. A small file cannot stop the
 * others, so sm_conversion_finish applies it once more to all of them together. */
bool sm_conversion_end_file(SmConversion *conversion, GError **error);

/* Fails once a file has given many lost records and no usable one, so that it is refused early. */
bool sm_conversion_check_hope(const SmConversion *conversion, GError **error);
