#include "data/tokenizer.h"

#include "base/json.h"
#include "base/log.h"
#include "base/output.h"
#include "data/question.h"
#include "data/vocabulary.h"

#include <string.h>

enum { MAX_WORD_CHARS = 100 }; /* BERT makes a longer word [UNK] */
enum { MAX_CHAR_BYTES = 4, REPLACEMENT_CHAR = 0xfffd };
#define VOCAB_FILE "vocab.txt"
#define CONFIG_FILE "tokenizer_config.json"

static const char *const marks[] = {SM_MARK_OPEN, SM_MARK_CLOSE};

struct SmTokenizer {
    GPtrArray *entries;
    GHashTable *ids;              /* entry -> id + 1 */
    GHashTable *continuation_ids; /* the same for "##" entries, without that prefix */
    size_t longest_entry_bytes;
    GString *vocabulary;
    char *digest;
    int32_t unknown_id;
    bool has_marks;
    SmNormalization normalization;
};

static int32_t look_up(GHashTable *ids, const char *entry) {
    return GPOINTER_TO_INT(g_hash_table_lookup(ids, entry)) - 1;
}

int32_t sm_tokenizer_find(const SmTokenizer *tokenizer, const char *entry) {
    return look_up(tokenizer->ids, entry);
}

static void index_entries(SmTokenizer *tokenizer) {
    g_string_truncate(tokenizer->vocabulary, 0);
    g_free(tokenizer->digest);
    for (guint i = 0; i < tokenizer->entries->len; i++) {
        char *entry = tokenizer->entries->pdata[i];
        g_hash_table_insert(tokenizer->ids, entry, GUINT_TO_POINTER(i + 1));
        if (g_str_has_prefix(entry, SM_CONTINUATION))
            g_hash_table_insert(tokenizer->continuation_ids, entry + strlen(SM_CONTINUATION),
                                GUINT_TO_POINTER(i + 1));
        tokenizer->longest_entry_bytes = MAX(tokenizer->longest_entry_bytes, strlen(entry));
        g_string_append_c(g_string_append(tokenizer->vocabulary, entry), '\n');
    }
    tokenizer->digest =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, tokenizer->vocabulary->str, -1);
    tokenizer->unknown_id = sm_tokenizer_find(tokenizer, SM_UNKNOWN_ENTRY);
    tokenizer->has_marks =
        sm_tokenizer_find(tokenizer, marks[0]) >= 0 && sm_tokenizer_find(tokenizer, marks[1]) >= 0;
}

static bool read_vocabulary(SmTokenizer *tokenizer, const char *folder, GError **error) {
    g_autofree char *path = NULL;
    if (!sm_vocabulary_read(folder, tokenizer->entries, &path, error))
        return false;
    index_entries(tokenizer);

    static const char *const required[] = {SM_UNKNOWN_ENTRY, "[CLS]", "[SEP]"};
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++)
        if (sm_tokenizer_find(tokenizer, required[i]) < 0)
            return sm_bad_input(error, "%s: no %s entry; expected a BERT vocabulary", path,
                                required[i]);
    return true;
}

/* Special entries such as [CLS] and <S> have capitals in any vocabulary. */
static bool is_cased(const SmTokenizer *tokenizer) {
    for (guint i = 0; i < tokenizer->entries->len; i++) {
        const char *entry = tokenizer->entries->pdata[i];
        if (g_ascii_isupper(entry[0]))
            return true;
    }
    return false;
}

/* Leaves *value alone if the key is absent or null. */
static bool read_flag(const cJSON *config, const char *key, bool *value, GError **error) {
    const cJSON *flag = sm_json_get(config, key);
    if (cJSON_IsBool(flag))
        *value = cJSON_IsTrue(flag);
    return !flag || cJSON_IsBool(flag) || cJSON_IsNull(flag) ||
           sm_bad_input(error, "\"%s\" must be true or false", key);
}

static bool read_config(SmTokenizer *tokenizer, const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, CONFIG_FILE, NULL);
    g_autoptr(cJSON) config = NULL;
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !(config = sm_json_read_settings(path, error)))
        return false;
    bool has_capitals = is_cased(tokenizer);
    SmNormalization *flags = &tokenizer->normalization;
    *flags = (SmNormalization){.do_lower_case = !has_capitals, .tokenize_chinese_chars = true};
    if (!read_flag(config, "do_lower_case", &flags->do_lower_case, error))
        return sm_fail_at(error, "%s: ", path);
    flags->strip_accents = flags->do_lower_case;
    if (!read_flag(config, "strip_accents", &flags->strip_accents, error) ||
        !read_flag(config, "tokenize_chinese_chars", &flags->tokenize_chinese_chars, error))
        return sm_fail_at(error, "%s: ", path);

    if (!cJSON_IsBool(sm_json_get(config, "do_lower_case")))
        sm_log("%s: no do_lower_case setting; going by the vocabulary, text %s", folder,
               has_capitals ? "keeps its case" : "is lower-cased");
    else if (flags->do_lower_case && has_capitals)
        sm_warn("%s: do_lower_case is true, but the vocabulary is cased", path);
    return true;
}

SmTokenizer *sm_tokenizer_load(const char *model_folder, GError **error) {
    g_autoptr(SmTokenizer) tokenizer = g_new(SmTokenizer, 1);
    *tokenizer = (SmTokenizer){.entries = g_ptr_array_new_with_free_func(g_free),
                               .ids = g_hash_table_new(g_str_hash, g_str_equal),
                               .continuation_ids = g_hash_table_new(g_str_hash, g_str_equal),
                               .vocabulary = g_string_new(NULL)};
    bool loaded = read_vocabulary(tokenizer, model_folder, error) &&
                  read_config(tokenizer, model_folder, error);
    return loaded ? g_steal_pointer(&tokenizer) : NULL;
}

void sm_tokenizer_free(SmTokenizer *tokenizer) {
    if (!tokenizer)
        return;
    g_hash_table_unref(tokenizer->ids);
    g_hash_table_unref(tokenizer->continuation_ids);
    g_ptr_array_unref(tokenizer->entries);
    g_string_free(tokenizer->vocabulary, TRUE);
    g_free(tokenizer->digest);
    g_free(tokenizer);
}

bool sm_tokenizer_add_marks(SmTokenizer *tokenizer, GError **error) {
    if (tokenizer->has_marks)
        return true;
    char **entries = (char **)tokenizer->entries->pdata, **places[G_N_ELEMENTS(marks)];
    size_t n_places = 0;
    for (guint i = 0; i < tokenizer->entries->len && n_places < G_N_ELEMENTS(marks); i++)
        if (g_str_has_prefix(entries[i], "[unused"))
            places[n_places++] = entries + i;
    if (n_places < G_N_ELEMENTS(marks))
        return sm_bad_input(error, "the vocabulary lacks two [unusedN] entries for " SM_MARK_OPEN
                                   " and " SM_MARK_CLOSE " to take");
    g_hash_table_remove_all(tokenizer->ids);
    for (size_t i = 0; i < n_places; i++) {
        g_free(*places[i]);
        *places[i] = g_strdup(marks[i]);
    }
    index_entries(tokenizer);
    return true;
}

bool sm_tokenizer_save(const SmTokenizer *tokenizer, const char *folder, GError **error) {
    SmNormalization flags = tokenizer->normalization;
    g_autoptr(cJSON) config = cJSON_CreateObject();
    cJSON_AddBoolToObject(config, "do_lower_case", flags.do_lower_case);
    cJSON_AddBoolToObject(config, "strip_accents", flags.strip_accents);
    cJSON_AddBoolToObject(config, "tokenize_chinese_chars", flags.tokenize_chinese_chars);
    if (tokenizer->has_marks)
        cJSON_AddItemToObject(config, "additional_special_tokens",
                              cJSON_CreateStringArray(marks, G_N_ELEMENTS(marks)));
    g_autofree char *vocab_path = g_build_filename(folder, VOCAB_FILE, NULL);
    g_autofree char *config_path = g_build_filename(folder, CONFIG_FILE, NULL);
    /* Reading takes one byte-order mark off the file, so a first entry that has one needs two. */
    const char *entries = tokenizer->vocabulary->str;
    g_autofree char *text =
        g_strconcat(g_str_has_prefix(entries, "\ufeff") ? "\ufeff" : "", entries, NULL);
    return sm_write_file(vocab_path, text, strlen(text), error) &&
           sm_json_write(config_path, config, error);
}

size_t sm_tokenizer_size(const SmTokenizer *tokenizer) {
    return tokenizer->entries->len;
}

bool sm_tokenizer_lowercases(const SmTokenizer *tokenizer) {
    return tokenizer->normalization.do_lower_case;
}

SmNormalization sm_tokenizer_normalization(const SmTokenizer *tokenizer) {
    return tokenizer->normalization;
}

const char *sm_tokenizer_vocabulary(const SmTokenizer *tokenizer) {
    return tokenizer->vocabulary->str;
}

const char *sm_tokenizer_digest(const SmTokenizer *tokenizer) {
    return tokenizer->digest;
}

const char *sm_tokenizer_entry(const SmTokenizer *tokenizer, int32_t id) {
    g_assert(id >= 0 && (guint)id < tokenizer->entries->len);
    return tokenizer->entries->pdata[id];
}

/* The normalised word that is being collected. Each character remembers where it came from. */
typedef struct {
    const SmTokenizer *tokenizer;
    GArray *pieces;
    int32_t n_chars; /* may pass MAX_WORD_CHARS, where the arrays stop */
    int32_t last_origin;
    int32_t origins[MAX_WORD_CHARS];
    size_t byte_offsets[MAX_WORD_CHARS + 1];
    char bytes[MAX_WORD_CHARS * MAX_CHAR_BYTES + 1];
} Word;

/* The longest entry that starts at character `start`. Sets *end; -1 if there is none. */
static int32_t longest_match(Word *word, int32_t start, int32_t *end) {
    const SmTokenizer *tokenizer = word->tokenizer;
    GHashTable *ids = start == 0 ? tokenizer->ids : tokenizer->continuation_ids;
    size_t start_byte = word->byte_offsets[start];
    for (*end = word->n_chars; *end > start; --*end) {
        size_t end_byte = word->byte_offsets[*end];
        if (end_byte - start_byte > tokenizer->longest_entry_bytes)
            continue;
        char next = word->bytes[end_byte];
        word->bytes[end_byte] = '\0';
        int32_t id = look_up(ids, word->bytes + start_byte);
        word->bytes[end_byte] = next;
        if (id >= 0)
            return id;
    }
    return -1;
}

static bool split_word(Word *word) {
    for (int32_t start = 0, end; start < word->n_chars; start = end) {
        int32_t id = longest_match(word, start, &end);
        if (id < 0)
            return false;
        SmPiece piece = {id, word->origins[start], word->origins[end - 1] + 1, start == 0};
        g_array_append_val(word->pieces, piece);
    }
    return true;
}

static void end_word(Word *word) {
    guint n_pieces_before = word->pieces->len;
    if (word->n_chars > MAX_WORD_CHARS || !split_word(word)) {
        SmPiece piece = {word->tokenizer->unknown_id, word->origins[0], word->last_origin + 1,
                         true};
        g_array_set_size(word->pieces, n_pieces_before);
        g_array_append_val(word->pieces, piece);
    }
    word->n_chars = 0;
}

static void extend_word(Word *word, gunichar c, int32_t origin) {
    int32_t i = word->n_chars++;
    word->last_origin = origin;
    if (i >= MAX_WORD_CHARS)
        return;
    size_t at = word->byte_offsets[i];
    word->origins[i] = origin;
    word->byte_offsets[i + 1] = at + (size_t)g_unichar_to_utf8(c, word->bytes + at);
}

/* All of ASCII's symbols count, but beyond ASCII only Unicode's punctuation does. */
static bool is_punctuation(gunichar c) {
    if (c < 0x80)
        return g_ascii_ispunct((char)c);
    GUnicodeType type = g_unichar_type(c);
    return type >= G_UNICODE_CONNECT_PUNCTUATION && type <= G_UNICODE_OPEN_PUNCTUATION;
}

/* The blocks that Hugging Face's tokenizers takes for Chinese. */
static bool is_chinese(gunichar c) {
    static const gunichar blocks[][2] = {{0x3400, 0x4dbf},   {0x4e00, 0x9fff},   {0xf900, 0xfaff},
                                         {0x20000, 0x2a6df}, {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf},
                                         {0x2f800, 0x2fa1f}};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks) && c >= blocks[i][0]; i++)
        if (c <= blocks[i][1])
            return true;
    return false;
}

static void add_normalized(Word *word, gunichar c, int32_t origin) {
    bool stands_alone = is_punctuation(c);
    if (stands_alone)
        end_word(word);
    extend_word(word, c, origin);
    if (stands_alone)
        end_word(word);
}

static void add_lower_case(Word *word, gunichar c, int32_t origin) {
    /* g_utf8_strdown would depend on the locale, and g_unichar_tolower leaves out these: the
     * dotted capital I, Roman numerals and circled letters. */
    if (c == 0x130) {
        add_normalized(word, 'i', origin);
        c = 0x307;
    } else if (c >= 0x2160 && c <= 0x216f) {
        c += 16;
    } else if (c >= 0x24b6 && c <= 0x24cf) {
        c += 26;
    }
    add_normalized(word, g_unichar_tolower(c), origin);
}

static void add_visible(Word *word, gunichar c, int32_t origin) {
    SmNormalization flags = word->tokenizer->normalization;
    gunichar parts[G_UNICHAR_MAX_DECOMPOSITION_LENGTH] = {c};
    size_t n_parts =
        flags.strip_accents ? g_unichar_fully_decompose(c, false, parts, G_N_ELEMENTS(parts)) : 1;
    for (size_t i = 0; i < n_parts; i++)
        if (!flags.strip_accents || g_unichar_type(parts[i]) != G_UNICODE_NON_SPACING_MARK)
            (flags.do_lower_case ? add_lower_case : add_normalized)(word, parts[i], origin);
}

static void add_char(Word *word, gunichar c, int32_t origin) {
    SmNormalization flags = word->tokenizer->normalization;
    if (c > ' ' && c < 0x7f) {
        add_normalized(word, flags.do_lower_case && c >= 'A' && c <= 'Z' ? c + 32 : c, origin);
        return;
    }
    GUnicodeType type = g_unichar_type(c);
    if (c == '\t' || c == '\n' || c == '\r' || type == G_UNICODE_SPACE_SEPARATOR ||
        type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR) {
        end_word(word);
    } else if (flags.tokenize_chinese_chars && is_chinese(c)) {
        end_word(word);
        add_visible(word, c, origin);
        end_word(word);
    } else if (type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
               type != G_UNICODE_PRIVATE_USE && c != REPLACEMENT_CHAR) {
        add_visible(word, c, origin);
    }
}

/* Adds the mark that the text starts with, if any, and returns its length. */
static int32_t add_mark(Word *word, const char *text, int32_t origin) {
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        int32_t length = (int32_t)strlen(marks[i]);
        if (strncmp(text, marks[i], (size_t)length) != 0)
            continue;
        end_word(word);
        SmPiece piece = {sm_tokenizer_find(word->tokenizer, marks[i]), origin, origin + length,
                         true};
        g_array_append_val(word->pieces, piece);
        return length;
    }
    return 0;
}

void sm_tokenizer_encode(const SmTokenizer *tokenizer, const char *text, GArray *pieces) {
    Word word = {.tokenizer = tokenizer, .pieces = pieces};
    g_array_set_size(pieces, 0);
    for (int32_t origin = 0; *text;) {
        int32_t n_marked = *text == '<' && tokenizer->has_marks ? add_mark(&word, text, origin) : 0;
        if (!n_marked)
            add_char(&word, g_utf8_get_char(text), origin);
        text = n_marked ? text + n_marked : g_utf8_next_char(text);
        origin += MAX(n_marked, 1);
    }
    end_word(&word);
}

guint sm_tokenizer_join_word(const SmTokenizer *tokenizer, const GArray *pieces, guint first,
                             GString *word) {
    const SmPiece *all = (const SmPiece *)pieces->data;
    guint end = first + 1;
    g_string_assign(word, sm_tokenizer_entry(tokenizer, all[first].id));
    for (; end < pieces->len && !all[end].starts_word; end++)
        g_string_append(word, sm_tokenizer_entry(tokenizer, all[end].id) + strlen(SM_CONTINUATION));
    return end;
}
