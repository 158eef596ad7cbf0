#include "model/words/word_reader.h"

#include "base/random.h"

#include <string.h>

/* A word's hash for each way of matching; 0 for [UNK], which equals nothing. */
typedef struct {
    uint32_t of[SM_N_MATCHES];
} Keys;

struct SmWordReader {
    const SmLexicon *lexicon;
    GString *text;
    SmTags *tags;
    Keys *keys;
    GHashTable *asked[SM_N_MATCHES]; /* the keys of the question's words */
    GHashTable *counts;              /* of the context's words in lower case */
};

SmWordReader *sm_word_reader_new(const SmLexicon *lexicon, size_t max_length) {
    SmWordReader *reader = g_new(SmWordReader, 1);
    *reader = (SmWordReader){lexicon, g_string_new(NULL), g_new(SmTags, max_length),
                             g_new(Keys, max_length), .counts = g_hash_table_new(NULL, NULL)};
    for (size_t way = 0; way < SM_N_MATCHES; way++)
        reader->asked[way] = g_hash_table_new(NULL, NULL);
    return reader;
}

void sm_word_reader_free(SmWordReader *reader) {
    if (!reader)
        return;
    for (size_t way = 0; way < SM_N_MATCHES; way++)
        g_hash_table_unref(reader->asked[way]);
    g_hash_table_unref(reader->counts);
    g_string_free(reader->text, TRUE);
    g_free(reader->tags);
    g_free(reader->keys);
    g_free(reader);
}

/* Describes the word whose text the reader holds, and which starts at token `at`. */
static void describe(SmWordReader *reader, int32_t at, SmWord *word) {
    const char *text = reader->text->str;
    SmTags tags = reader->tags[at];
    word->vector = reader->lexicon ? sm_lexicon_find(reader->lexicon, text) : SM_MEAN_OF_TOKENS;
    word->part_of_speech = tags.part_of_speech;
    word->entity = tags.entity;
    reader->keys[at] = (Keys){0};
    if (strcmp(text, SM_UNKNOWN_ENTRY) == 0 || !g_utf8_validate(text, -1, NULL))
        return;
    memcpy(word->bytes, text, MIN(reader->text->len, SM_WORD_BYTES));
    uint32_t lower = sm_word_key(text);
    reader->keys[at] = (Keys){{[SM_MATCH_EXACT] = (uint32_t)sm_random_named(0, text) | 1,
                               [SM_MATCH_LOWER_CASE] = lower,
                               [SM_MATCH_LEMMA] = tags.lemma ? tags.lemma : lower}};
}

/* Returns the number of words. One that an end of the range cuts counts as the part that is left.
 */
static int32_t join_tokens(SmWordReader *reader, SmExampleSource source, const int32_t *tokens,
                           SmRange range, SmWord *words) {
    int32_t n_words = 0;
    for (int32_t start = range.start, end; start < range.end; start = end, n_words++) {
        g_string_truncate(reader->text, 0);
        for (end = start; end < range.end; end++) {
            const char *entry = source.type->token_text(source.self, tokens[end]);
            bool continues = g_str_has_prefix(entry, SM_CONTINUATION);
            if (end > start && !continues)
                break;
            g_string_append(reader->text, entry + (continues ? strlen(SM_CONTINUATION) : 0));
        }
        words[start].n_tokens = end - start;
        describe(reader, start, words + start);
    }
    return n_words;
}

static void *key_at(const SmWordReader *reader, int32_t at, size_t way) {
    return GUINT_TO_POINTER(reader->keys[at].of[way]);
}

static void mark_matches(SmWordReader *reader, SmRange question, SmRange context, SmWord *words) {
    for (size_t way = 0; way < SM_N_MATCHES; way++) {
        GHashTable *asked = reader->asked[way];
        g_hash_table_remove_all(asked);
        for (int32_t at = question.start; at < question.end; at += words[at].n_tokens)
            if (key_at(reader, at, way))
                g_hash_table_add(asked, key_at(reader, at, way));
        for (int32_t at = context.start; at < context.end; at += words[at].n_tokens)
            if (g_hash_table_contains(asked, key_at(reader, at, way)))
                words[at].matches |= (uint8_t)(1 << way);
    }
}

static guint count_of(const SmWordReader *reader, const void *key) {
    return key ? GPOINTER_TO_UINT(g_hash_table_lookup(reader->counts, key)) : 1;
}

static void count_words(SmWordReader *reader, SmRange context, int32_t n_words, SmWord *words) {
    g_hash_table_remove_all(reader->counts);
    for (int32_t at = context.start; at < context.end; at += words[at].n_tokens) {
        void *key = key_at(reader, at, SM_MATCH_LOWER_CASE);
        g_hash_table_insert(reader->counts, key, GUINT_TO_POINTER(count_of(reader, key) + 1));
    }
    for (int32_t at = context.start; at < context.end; at += words[at].n_tokens)
        words[at].frequency =
            (float)count_of(reader, key_at(reader, at, SM_MATCH_LOWER_CASE)) / (float)n_words;
}

static int32_t start_of_word(const SmWord *words, int32_t at) {
    while (words[at].n_tokens == 0)
        at--;
    return at;
}

static void widen_gold(SmWindow *window, const SmWord *words) {
    int32_t n_given = window->n_gold;
    window->n_gold = 0;
    for (int32_t i = 0; i < n_given; i++) {
        int32_t last_word = start_of_word(words, window->gold[i].last);
        sm_window_add_gold(window, (SmTokenSpan){start_of_word(words, window->gold[i].first),
                                                 last_word + words[last_word].n_tokens - 1});
    }
}

bool sm_word_reader_read(SmWordReader *reader, SmExampleSource source, size_t index,
                         SmWindow *window, const int32_t *tokens, SmWord *words, GError **error) {
    if (!source.type->read_tags)
        memset(reader->tags, 0, (size_t)window->n_tokens * sizeof *reader->tags);
    else if (!source.type->read_tags(source.self, index, reader->tags, error))
        return false;
    SmRange question = {1, window->context_start - 1};
    SmRange context = {window->context_start, window->n_tokens - 1};
    memset(words, 0, (size_t)window->n_tokens * sizeof *words);
    words[0].n_tokens = 1;
    words[0].vector = SM_NO_VECTOR;
    if (join_tokens(reader, source, tokens, question, words) == 0)
        words[question.end] = words[0];
    count_words(reader, context, join_tokens(reader, source, tokens, context, words), words);
    mark_matches(reader, question, context, words);
    widen_gold(window, words);
    return true;
}
