/* Pairs files: SQuAD JSON with extra fields, or one article per line if named .jsonl.
 * docs/formats.md describes the format. What conversion dropped, and why, is in each article's
 * `dropped`: a file's records read are its questions plus those counts. */
#pragma once
#include "text/text.h"

enum { SM_PAIRS_FORMAT = 1 };

/* Takes ownership of the article. Returning false, with the error set, ends the reading. */
typedef bool (*SmArticleSink)(SmArticle *article, void *data, GError **error);

/* Passes on each article in order; a .jsonl file is streamed. Every answer is checked against its
 * offset, and ids must be unique. */
bool sm_pairs_read(const char *path, SmArticleSink sink, void *data, GError **error);

/* The same before anything is decoded or checked. The sink may change the article, which it
 * borrows; `place` is where that stands, as a message starts. */
typedef bool (*SmArticleJsonSink)(cJSON *article, const char *place, void *data, GError **error);
bool sm_pairs_read_json(const char *path, SmArticleJsonSink sink, void *data, GError **error);

/* Reads an empty list of answers without "is_impossible" as SQuAD's scorer does: "no answer". */
void sm_pairs_infer_impossible(cJSON *question);

/* An answer's "answer_start", which some corpora write as a string. */
bool sm_pairs_answer_start(const cJSON *answer, int64_t *start, GError **error);

/* All articles, as an array of SmArticle that frees them. */
GPtrArray *sm_pairs_load(const char *path, GError **error);

/* Fails if the file or article comes from a later version of the format. */
bool sm_pairs_check_format(const cJSON *json, GError **error);

/* Adds a question as it stands in "qas"; `context` is the paragraph's. For formats like SQuAD's. */
bool sm_paragraph_add_json(SmParagraph *paragraph, const SmText *context, const cJSON *json,
                           GError **error);

/* One article as it stands in a pairs file. */
cJSON *sm_article_to_json(const SmArticle *article);
SmArticle *sm_article_from_json(const cJSON *json, GError **error);

/* The same as one line, which the caller frees. Refuses an article too large to be read again. */
char *sm_article_print(const SmArticle *article, GError **error);

/* Streams articles to a file, which appears only at the commit. That reports any failure. */
typedef struct SmPairsWriter SmPairsWriter;
SmPairsWriter *sm_pairs_writer_new(const char *path, GError **error);
void sm_pairs_writer_add(SmPairsWriter *writer, const SmArticle *article);
bool sm_pairs_writer_commit(SmPairsWriter *writer, GError **error);
void sm_pairs_writer_free(SmPairsWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmPairsWriter, sm_pairs_writer_free)

/* All of that for an array of SmArticle. */
bool sm_pairs_write(const GPtrArray *articles, const char *path, GError **error);
