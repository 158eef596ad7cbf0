#include "model/segments.h"

#include "base/arithmetic.h"
#include "base/search.h"
#include "model/source.h"
#include "text/text.h"

#include <string.h>

/* The rest of a longer word, such as a URL, is left out. */
enum { MAX_WORD_TOKENS = 12, MAX_WORD_CHARS = 64 };

static SmLetterCase case_of(const char *word) {
    size_t n_upper = 0, n_lower = 0;
    for (const char *c = word; *c; c = g_utf8_next_char(c)) {
        n_upper += g_unichar_isupper(g_utf8_get_char(c)) != 0;
        n_lower += g_unichar_islower(g_utf8_get_char(c)) != 0;
    }
    if (n_upper == 0)
        return n_lower ? SM_CASE_LOWER : SM_CASE_NONE;
    return n_upper > 1 && n_lower == 0 ? SM_CASE_UPPER : SM_CASE_TITLE;
}

/* FNV-1a, over code points. */
static uint32_t form_of(const char *word) {
    uint32_t hash = 2166136261U;
    for (const char *c = word; *c; c = g_utf8_next_char(c))
        hash = (hash ^ sm_char_lower(g_utf8_get_char(c))) * 16777619U;
    return hash ^ hash >> 16;
}

typedef struct {
    const SmDocument *document;
    const SmTokenizer *tokenizer;
    int32_t room; /* for words' tokens in a segment */
    SmText text;
    GArray *words, *ids; /* the words' tokens, without [CLS] and [SEP] */
    int32_t n_sentences, n_quotations;
    bool is_quoted;
} Cutter;

/* A straight mark at a sentence's edge shows which way it faces, so one that lacks its partner
 * misleads only until the next such. */
static void follow_quotation(Cutter *cutter, const char *word, bool is_first, bool is_last) {
    bool is_straight = strcmp(word, "\"") == 0;
    bool opens = strcmp(word, "“") == 0 || strcmp(word, "``") == 0 || strcmp(word, "«") == 0 ||
                 (is_straight && !is_last && (is_first || !cutter->is_quoted));
    bool closes = strcmp(word, "”") == 0 || strcmp(word, "''") == 0 || strcmp(word, "»") == 0;
    cutter->n_quotations += opens;
    if (opens || closes || is_straight)
        cutter->is_quoted = opens;
}

static void add_tokens(Cutter *cutter, SmPassageWord *word, const GArray *tokens, SmSpan place) {
    SmRange found = sm_tokens_in_span(tokens, place);
    word->first_token = (int32_t)cutter->ids->len;
    word->n_tokens = CLAMP(found.end - found.start, 1, MIN(MAX_WORD_TOKENS, cutter->room));
    for (int32_t i = found.start; i < found.start + word->n_tokens; i++) {
        /* The normalizer leaves nothing of some words, such as a control character. */
        int32_t id = i < found.end ? g_array_index(tokens, SmToken, i).id
                                   : sm_tokenizer_template(cutter->tokenizer)->sep_id;
        g_array_append_val(cutter->ids, id);
    }
}

/* Adds at most SM_MAX_SENTENCE_WORDS words, as one sentence if their tokens fit a segment. */
static void add_sentence(Cutter *cutter, SmRange range) {
    SmSpan places[SM_MAX_SENTENCE_WORDS];
    g_autoptr(GString) joined = g_string_new(NULL);
    SmPassageWord *words = &g_array_index(cutter->words, SmPassageWord, range.start);
    int32_t n = range.end - range.start;
    for (int32_t i = 0, n_chars = 0; i < n; i++) {
        SmSpan span = g_array_index(cutter->document->words, SmSpan, range.start + i);
        span.end = MIN(span.end, span.start + MAX_WORD_CHARS);
        g_autofree char *word = sm_text_slice(&cutter->text, span);
        follow_quotation(cutter, word, i == 0, i == n - 1);
        words[i] = (SmPassageWord){.quotation = cutter->is_quoted ? cutter->n_quotations : 0,
                                   .form = form_of(word),
                                   .letter_case = (uint8_t)case_of(word)};
        g_string_append(g_string_append_c(joined, ' '), word);
        places[i] = (SmSpan){n_chars + 1, n_chars + 1 + span.end - span.start};
        n_chars = places[i].end;
    }
    g_autoptr(GArray) tokens = g_array_new(FALSE, FALSE, sizeof(SmToken));
    sm_tokenizer_encode(cutter->tokenizer, joined->str, tokens);
    for (int32_t i = 0, length = 0; i < n; i++) {
        add_tokens(cutter, &words[i], tokens, places[i]);
        if (i == 0 || length + words[i].n_tokens > cutter->room) {
            cutter->n_sentences++;
            length = 0;
        }
        length += words[i].n_tokens;
        words[i].sentence = cutter->n_sentences - 1;
    }
}

static void add_sentences(Cutter *cutter) {
    const GArray *starts = cutter->document->sentences;
    int32_t first = 0;
    for (guint s = 0; s <= starts->len; s++) {
        int32_t end = s < starts->len ? g_array_index(starts, int32_t, s)
                                      : (int32_t)cutter->document->words->len;
        for (int32_t n; (n = MIN(end - first, SM_MAX_SENTENCE_WORDS)) > 0; first += n)
            add_sentence(cutter, (SmRange){first, first + n});
    }
}

static int32_t tokens_before(const Cutter *cutter, guint word) {
    return word < cutter->words->len ? g_array_index(cutter->words, SmPassageWord, word).first_token
                                     : (int32_t)cutter->ids->len;
}

/* Whole sentences, until they reach an even share of what is left. */
static guint end_of_segment(const Cutter *cutter, guint first) {
    const SmPassageWord *words = (const SmPassageWord *)cutter->words->data;
    int32_t start = tokens_before(cutter, first);
    size_t n_left = cutter->ids->len - (size_t)start;
    int32_t share = (int32_t)sm_divide_up(n_left, sm_divide_up(n_left, (size_t)cutter->room));
    guint end = first;
    while (tokens_before(cutter, end) - start < share) {
        guint next = end + 1;
        while (next < cutter->words->len && words[next].sentence == words[end].sentence)
            next++;
        if (tokens_before(cutter, next) - start > cutter->room)
            break;
        end = next;
    }
    return end;
}

static void add_segment(SmSegments *segments, const Cutter *cutter, guint first, guint end) {
    const SmTemplate *pair = sm_tokenizer_template(cutter->tokenizer);
    int32_t from = tokens_before(cutter, first), n = tokens_before(cutter, end) - from;
    int32_t start = (int32_t)segments->tokens->len;
    g_array_append_val(segments->tokens, pair->cls_id);
    g_array_append_vals(segments->tokens, &g_array_index(cutter->ids, int32_t, from), (guint)n);
    g_array_append_val(segments->tokens, pair->sep_id);
    SmSegment segment = {{(int32_t)first, (int32_t)end}, {start, start + n + 2}};
    g_array_append_val(segments->segments, segment);
    g_array_index(segments->words, SmPassageWord, first).starts_segment = true;
    for (guint i = first; i < end; i++)
        g_array_index(segments->words, SmPassageWord, i).first_token += start + 1 - from;
}

SmSegments *sm_segments_new(const SmDocument *document, const SmTokenizer *tokenizer,
                            int32_t max_length) {
    g_assert(max_length >= SM_MIN_SEGMENT_TOKENS);
    SmSegments *segments = g_new(SmSegments, 1);
    *segments = (SmSegments){.words = g_array_new(FALSE, FALSE, sizeof(SmPassageWord)),
                             .tokens = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                             .segments = g_array_new(FALSE, FALSE, sizeof(SmSegment))};
    g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(int32_t));
    Cutter cutter = {document,
                     tokenizer,
                     max_length - 2,
                     sm_text_index(document->text),
                     g_array_set_size(segments->words, document->words->len),
                     .ids = ids};
    add_sentences(&cutter);
    sm_text_clear(&cutter.text);
    for (guint first = 0, end; first < document->words->len; first = end) {
        end = end_of_segment(&cutter, first);
        add_segment(segments, &cutter, first, end);
    }
    return segments;
}

void sm_segments_free(SmSegments *segments) {
    if (!segments)
        return;
    g_array_unref(segments->words);
    g_array_unref(segments->tokens);
    g_array_unref(segments->segments);
    g_free(segments);
}

SmRange sm_words_in_span(const SmDocument *document, SmSpan span) {
    return (SmRange){SM_COUNT_UP_TO(document->words, SmSpan, end, span.start),
                     SM_COUNT_BELOW(document->words, SmSpan, start, span.end)};
}
