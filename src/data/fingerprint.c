#include "data/fingerprint.h"

#include <string.h>

/* About nine English words, which unrelated texts rarely share. Shards store the hashes, so any
 * change here needs a new shard format version. */
enum { SHINGLE_LETTERS = 40, SAMPLING_BITS = 5, BRACKET_CODE_BYTES = 5 };
static const uint64_t BASE = 0x9e3779b97f4a7c15u;

/* The Treebank spells brackets with letters: -LRB-, -RCB- and so on. */
static gboolean is_bracket_code(const char *c) {
    return c[0] == '-' && (c[1] == 'L' || c[1] == 'R') && c[2] && strchr("RSC", c[2]) &&
           c[3] == 'B' && c[4] == '-';
}

/* The next letter or digit in lower case, or 0 at the end. */
static gunichar next_letter(const char **text) {
    while (**text) {
        const char *c = *text;
        *text = is_bracket_code(c) ? c + BRACKET_CODE_BYTES : g_utf8_next_char(c);
        if (g_ascii_isalnum(*c))
            return (gunichar)*c | 0x20; /* digits have this bit already */
        if (*c & 0x80 && g_unichar_isalnum(g_utf8_get_char(c)))
            return g_unichar_tolower(g_utf8_get_char(c));
    }
    return 0;
}

void sm_fingerprint(const char *text, GArray *hashes) {
    uint64_t oldest_weight = 1;
    for (int i = 0; i < SHINGLE_LETTERS; i++)
        oldest_weight *= BASE;

    /* A Karp-Rabin hash of the last letters. Its top bits depend on all of them. */
    gunichar shingle[SHINGLE_LETTERS] = {0};
    uint64_t hash = 0;
    size_t n_letters = 0;
    guint n_before = hashes->len;
    for (gunichar letter; (letter = next_letter(&text));) {
        gunichar *oldest = &shingle[n_letters++ % SHINGLE_LETTERS];
        hash = (hash + letter - *oldest * oldest_weight) * BASE;
        *oldest = letter;
        if (n_letters >= SHINGLE_LETTERS && hash >> (64 - SAMPLING_BITS) == 0)
            g_array_append_val(hashes, hash);
    }
    if (n_letters > 0 && hashes->len == n_before)
        g_array_append_val(hashes, hash);
}
