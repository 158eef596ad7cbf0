#include "infer/decoding_request.h"

#include "base/arithmetic.h"

#include <math.h>
#include <string.h>

/* Whether "'s" or a hyphen ends a word shows only after it. */
enum { CHARS_AHEAD = 2 };

typedef struct {
    size_t n_bytes; /* with the tokens, and then the text that they cover */
    SmDecoding decoding;
    int32_t max_answer, anaphor_start, first_char;
    SmWindowPlace place;
    SmToken tokens[];
} Request;

void sm_decoding_request_append(GByteArray *requests, const SmDecoder *decoder,
                                const SmWindowPlace *place) {
    size_t n_tokens = (size_t)place->n_context_tokens, at = requests->len;
    SmSpan covered = {n_tokens ? INT32_MAX : 0, 0};
    for (size_t i = 0; i < n_tokens; i++)
        covered = (SmSpan){MIN(covered.start, place->context_tokens[i].start_char),
                           MAX(covered.end, place->context_tokens[i].end_char)};
    const SmText *context = &decoder->context;
    const char *text = sm_text_at(context, covered.start);
    size_t text_bytes =
        (size_t)(sm_text_at(context, MIN(covered.end + CHARS_AHEAD, context->n_chars)) - text);
    size_t n_bytes = sm_round_up(sizeof(Request) + n_tokens * sizeof(SmToken) + text_bytes + 1,
                                 _Alignof(Request));
    Request *request =
        memset(g_byte_array_set_size(requests, (guint)(at + n_bytes))->data + at, 0, n_bytes);
    *request = (Request){
        n_bytes, decoder->decoding, decoder->max_answer, decoder->anaphor_start, covered.start,
        *place};
    if (n_tokens)
        memcpy(request->tokens, place->context_tokens, n_tokens * sizeof(SmToken));
    memcpy(request->tokens + n_tokens, text, text_bytes);
}

uint8_t *sm_decoding_request_serve(uint8_t *bytes, const float *logits, SmDecodedWindow *decoded) {
    Request *request = (Request *)bytes;
    SmWindowPlace place = request->place;
    int32_t shift = request->first_char;
    place.context_tokens = request->tokens;
    for (int32_t i = 0; i < place.n_context_tokens; i++) {
        request->tokens[i].start_char -= shift;
        request->tokens[i].end_char -= shift;
    }
    g_auto(SmDecoder) decoder = {
        .decoding = request->decoding,
        .max_answer = request->max_answer,
        .context = sm_text_index((const char *)(request->tokens + place.n_context_tokens)),
        .anaphor_start = request->anaphor_start - shift,
        .no_answer_score = INFINITY};
    sm_decoder_add(&decoder, &place, logits);
    for (int i = 0; i < decoder.best.n_spans; i++) {
        decoder.best.spans[i].span.start += shift;
        decoder.best.spans[i].span.end += shift;
    }
    *decoded = (SmDecodedWindow){place.ordinal, place.n_windows,
                                 sm_are_finite(logits, 2 * (size_t)place.n_tokens), decoder.best,
                                 decoder.no_answer_score};
    return bytes + request->n_bytes;
}
