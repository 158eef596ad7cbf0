#include "infer/decoder.h"

#include "text/english.h"
#include "text/word.h"

#include <float.h>
#include <math.h>

enum { START, END };
enum { MAX_BRIDGING_WORDS = 5 };

/* Personal pronouns are not among them, since they can be antecedents. */
static const char FUNCTION_WORDS[] =
    " a an the this that these those of in on at to for from by with about as into than and or but "
    "nor if not is are was were be been has have had 's ’s ";

void sm_decoder_clear(SmDecoder *decoder) {
    sm_text_clear(&decoder->context);
}

void sm_decoder_begin(SmDecoder *decoder, const char *context, const SmQuestion *question) {
    sm_text_reindex(&decoder->context, context);
    decoder->question = question;
    decoder->anaphor_start =
        sm_span_is_present(question->anaphor) ? question->anaphor.start : INT32_MAX;
    decoder->best.n_spans = 0;
    decoder->no_answer_score = INFINITY;
}

/* Always finite, so that sums can be ordered and written as JSON. */
static double logit(const float *logits, int32_t position, int edge) {
    float value = logits[2 * (size_t)position + (size_t)edge];
    return isnan(value) ? -FLT_MAX : CLAMP(value, -FLT_MAX, FLT_MAX);
}

static bool outranks(SmScoredSpan a, SmScoredSpan b) {
    if (a.score != b.score)
        return a.score > b.score;
    return a.span.start != b.span.start ? a.span.start < b.span.start : a.span.end < b.span.end;
}

static bool would_rank(const SmRanking *ranking, SmScoredSpan entry) {
    return ranking->n_spans < SM_N_BEST || outranks(entry, ranking->spans[SM_N_BEST - 1]);
}

/* Tokens that share a character give one span twice; the better score stays. */
static void rank(SmRanking *ranking, SmScoredSpan entry) {
    if (!would_rank(ranking, entry))
        return;
    int slot = 0;
    while (slot < ranking->n_spans && !sm_span_equal(ranking->spans[slot].span, entry.span))
        slot++;
    if (slot < ranking->n_spans && !outranks(entry, ranking->spans[slot]))
        return;
    slot = MIN(slot, SM_N_BEST - 1);
    ranking->n_spans = MAX(ranking->n_spans, slot + 1);
    for (; slot > 0 && outranks(entry, ranking->spans[slot - 1]); slot--)
        ranking->spans[slot] = ranking->spans[slot - 1];
    ranking->spans[slot] = entry;
}

static bool can_be_edge(const SmDecoder *decoder, const SmWindowPlace *place, int32_t i, int edge) {
    if (edge == START ? i < place->best_start || i >= place->best_end : i < place->best_start)
        return false;
    if (decoder->decoding != SM_DECODE_BRIDGING)
        return true;
    if (place->context_tokens[i].end_char > decoder->anaphor_start)
        return false;
    if (edge == START)
        return place->context_tokens[i].starts_word;
    return i + 1 < place->n_context_tokens ? place->context_tokens[i + 1].starts_word
                                           : place->ends_word;
}

/* Each entry's span starts at the number of a token. */
static SmRanking best_edges(const SmDecoder *decoder, const SmWindowPlace *place,
                            const float *logits, int edge) {
    SmRanking edges = {.n_spans = 0};
    for (int32_t i = 0; i < place->n_context_tokens; i++) {
        double score =
            logit(logits, place->context_start + sm_offset_past_marks(place->mark, i), edge);
        if (score != SM_RULED_OUT && can_be_edge(decoder, place, i, edge))
            rank(&edges, (SmScoredSpan){{i, i + 1}, score});
    }
    return edges;
}

static bool is_bridging_antecedent(const SmText *context, SmSpan span) {
    g_autofree char *text = sm_text_slice(context, span);
    if (sm_count_words(text) > MAX_BRIDGING_WORDS)
        return false;
    g_autoptr(GArray) words = sm_english_words(context, span);
    for (guint i = 0; i < words->len; i++) {
        g_autofree char *word = sm_text_slice(context, g_array_index(words, SmSpan, i));
        if (g_unichar_isalnum(g_utf8_get_char(word)) && !sm_word_is_in(word, FUNCTION_WORDS))
            return true;
    }
    return false;
}

void sm_decoder_add(SmDecoder *decoder, const SmWindowPlace *place, const float *logits) {
    /* A window without the answer is trained to say so, so the least sure one speaks for all. */
    decoder->no_answer_score =
        fmin(decoder->no_answer_score, logit(logits, 0, START) + logit(logits, 0, END));
    SmRanking starts = best_edges(decoder, place, logits, START);
    SmRanking ends = best_edges(decoder, place, logits, END);
    for (int s = 0; s < starts.n_spans; s++)
        for (int e = 0; e < ends.n_spans; e++) {
            int32_t first = starts.spans[s].span.start, last = ends.spans[e].span.start;
            SmSpan span = {place->context_tokens[first].start_char,
                           place->context_tokens[last].end_char};
            if (first > last || last - first >= decoder->max_answer || span.start >= span.end ||
                (decoder->decoding == SM_DECODE_ELLIPSIS && first < place->mark.end &&
                 last >= place->mark.start))
                continue;
            /* Some tokenizers count the space before a word as part of it. */
            SmScoredSpan entry = {sm_text_trim(&decoder->context, span),
                                  starts.spans[s].score + ends.spans[e].score};
            if (entry.span.start < entry.span.end && would_rank(&decoder->best, entry) &&
                (decoder->decoding != SM_DECODE_BRIDGING ||
                 is_bridging_antecedent(&decoder->context, entry.span)))
                rank(&decoder->best, entry);
        }
}

void sm_decoder_merge(SmDecoder *decoder, const SmRanking *best, double no_answer_score) {
    decoder->no_answer_score = fmin(decoder->no_answer_score, no_answer_score);
    for (int i = 0; i < best->n_spans; i++)
        rank(&decoder->best, best->spans[i]);
}

void sm_decoder_finish(const SmDecoder *decoder, SmPredictions *predictions) {
    const SmRanking *best = &decoder->best;
    bool abstains = best->n_spans == 0 ||
                    (decoder->may_abstain && decoder->no_answer_score > best->spans[0].score);
    g_autofree char *answer =
        abstains ? NULL : sm_text_slice(&decoder->context, best->spans[0].span);
    SmPrediction *prediction =
        sm_predictions_add(predictions, decoder->question->id, abstains ? "" : answer);
    if (decoder->may_abstain)
        prediction->no_answer_score = decoder->no_answer_score;
    for (int i = 0; i < best->n_spans; i++) {
        g_autofree char *text = sm_text_slice(&decoder->context, best->spans[i].span);
        sm_prediction_add_candidate(prediction, text, best->spans[i].span, best->spans[i].score);
    }
}

void sm_decoder_take_window(SmDecoder *decoder, const char *context, const SmQuestion *question,
                            const SmWindowPlace *place, const float *logits,
                            SmPredictions *predictions) {
    if (place->ordinal == 0)
        sm_decoder_begin(decoder, context, question);
    sm_decoder_add(decoder, place, logits);
    if (place->ordinal == place->n_windows - 1)
        sm_decoder_finish(decoder, predictions);
}

bool sm_are_finite(const float *values, size_t n) {
    bool are_finite = true;
    for (size_t i = 0; i < n; i++)
        are_finite &= isfinite(values[i]) != 0;
    return are_finite;
}
