/* What the writer and the reader of a shard folder agree on. docs/formats.md describes it. */
#pragma once
#include "h5/h5.h"
#include "tokenizer/tokenizer.h"

#define SM_SHARD_FORMAT ((SmH5Format){"spanmix-shard", 1})
#define SM_MANIFEST_FORMAT ((SmH5Format){"spanmix-shard-manifest", 1})
#define SM_MANIFEST_FILE "manifest.h5"

/* The caller frees the path. */
char *sm_shard_path(const char *folder, size_t number);

/* A column named "..._end" has, for each row, where its part of some other columns ends. */
typedef enum {
    SM_COLUMN_ARTICLE_JSON,
    SM_COLUMN_ARTICLE_JSON_END,
    SM_COLUMN_ARTICLE_CONTEXT_END,
    SM_COLUMN_CONTEXT_PIECE_END,
    SM_COLUMN_CONTEXT_QUESTION_END,
    SM_COLUMN_CONTEXT_PRINT_END,
    SM_COLUMN_PIECE_ID,
    SM_COLUMN_PIECE_START_CHAR,
    SM_COLUMN_PIECE_END_CHAR,
    SM_COLUMN_PIECE_STARTS_WORD,
    SM_COLUMN_QUESTION_TOKEN,
    SM_COLUMN_QUESTION_TOKEN_END,
    SM_COLUMN_QUESTION_ANSWER_END,
    SM_COLUMN_QUESTION_MARK_START,
    SM_COLUMN_QUESTION_MARK_STOP,
    SM_COLUMN_QUESTION_IS_IMPOSSIBLE,
    SM_COLUMN_ANSWER_START,
    SM_COLUMN_ANSWER_STOP,
    SM_COLUMN_PRINT,
    /* Only a shard with the attribute "has_tags" has these; see sm_tags_pack. */
    SM_COLUMN_PIECE_TAGS,
    SM_COLUMN_QUESTION_TAGS,
    SM_N_COLUMNS,
} SmColumnId;

typedef struct {
    const char *name;
    SmH5Type type;
    size_t chunk_bytes; /* small where a window is read, since a read costs a whole chunk */
} SmColumn;

extern const SmColumn sm_columns[SM_N_COLUMNS];

static inline SmColumnId sm_n_columns(bool has_tags) {
    return has_tags ? SM_N_COLUMNS : SM_COLUMN_PIECE_TAGS;
}

/* What the tokens were made from: attributes that every file of a folder repeats. */
enum { SM_ORIGIN_SOURCE, SM_ORIGIN_N_FIELDS = 5, SM_ORIGIN_VALUE_BYTES = 65 };
typedef struct {
    char values[SM_ORIGIN_N_FIELDS][SM_ORIGIN_VALUE_BYTES];
} SmOrigin;

SmOrigin sm_origin(const char *source_sha256, const SmTokenizer *tokenizer);
void sm_origin_write(const SmOrigin *origin, SmH5Writer *writer);
bool sm_origin_read(SmOrigin *origin, SmH5File *file, GError **error);

/* Fails with "FIELD is X, not Y" for the first field that differs. */
bool sm_origin_check(const SmOrigin *found, const SmOrigin *expected, GError **error);

/* The manifest's attributes for the template and the subword model. Those that are as BERT's are
 * left out. */
void sm_manifest_write_template(SmH5Writer *manifest, const SmTokenizer *tokenizer);
bool sm_manifest_read_template(SmH5File *manifest, size_t n_entries, SmTemplate *pair,
                               GError **error);

/* For a message. The caller frees it. */
char *sm_manifest_subword_model(SmH5File *manifest);
