#include "corpora/ellipsis_generator.h"

#include "corpora/draft.h"
#include "corpora/ellipsis_patterns.h"
#include "corpora/triggers.h"
#include "text/english.h"

#include <string.h>

/* Of the words in a context, those of a clause's sentence; the rest leaves room for a pattern. */
enum { MAX_SENTENCE_WORDS = 60, ADDED_WORDS = 26, SHORT_SENTENCE_WORDS = 14 };

static int32_t length(SmSpan span) {
    return span.end - span.start;
}

/* How a word of the text is written once it no longer starts a sentence. */
static SmInitial inner_initial(const SmParsedText *text, int32_t word) {
    const char *form = text->forms->pdata[word];
    return sm_parsed_tag_is(text, word, " nnp nnps ") || strcmp(form, "I") == 0 ||
                   g_ascii_isupper(form[1])
               ? SM_AS_WRITTEN
               : SM_SMALL;
}

/* A clause, and what a pattern's capitals stand for beside it. */
typedef struct {
    const SmClause *clause;
    SmPredicate predicate;
    const char *other, *remnant;
    SmAgreement other_agreement;
} Filling;

static void choose_other_subject(SmDraft *draft, Filling *filling) {
    enum { N_FOR_THINGS = 3 };
    static const struct {
        const char *words;
        SmAgreement agreement;
    } subjects[] = {
        {"others", SM_PLURAL},
        {"the rest", SM_PLURAL},
        {"many others", SM_PLURAL},
        {"I", SM_FIRST_SINGULAR},
        {"we", SM_PLURAL},
        {"they", SM_PLURAL},
        {"you", SM_PLURAL},
        {"he", SM_THIRD_SINGULAR},
        {"she", SM_THIRD_SINGULAR},
        {"most people", SM_PLURAL},
        {"Maria", SM_THIRD_SINGULAR},
        {"my brother", SM_THIRD_SINGULAR},
        {"Mr. Hale", SM_THIRD_SINGULAR},
        {"our neighbours", SM_PLURAL},
    };
    size_t n = filling->predicate.traits & SM_PERSONAL ? G_N_ELEMENTS(subjects) : N_FOR_THINGS;
    size_t i = sm_draft_draw(draft, n);
    if (g_strcmp0(subjects[i].words, filling->predicate.pronoun) == 0)
        i = (i + 1) % n;
    filling->other = subjects[i].words;
    filling->other_agreement = subjects[i].agreement;
}

/* A sluice asks about an indefinite in the clause, which a pronoun may be turned into, or else
 * about a circumstance that the clause leaves open. */
static const char *choose_remnant(SmDraft *draft, const Filling *filling) {
    static const char *const correlates[][2] = {{" someone somebody ", "who"},
                                                {" something ", "what"},
                                                {" somewhere ", "where"},
                                                {" somehow ", "how"},
                                                {" several ", "how many"}};
    const SmParsedText *text = draft->text;
    SmSpan subject = filling->clause->subject, words = filling->predicate.words;
    unsigned traits = filling->predicate.traits;
    if (!(traits & SM_AFFIRMED))
        return "why";
    for (size_t i = 0; i < G_N_ELEMENTS(correlates); i++)
        if (sm_parsed_find_form(text, (SmSpan){subject.start, MIN(words.end, words.start + 4)},
                                correlates[i][0]) >= 0)
            return correlates[i][1];
    bool has_object = traits & SM_ACTIVE && length(words) > 1 &&
                      !sm_parsed_tag_is(text, words.start + 2, " vb vbd vbz vbp md rp ");
    if (has_object && sm_parsed_form_is(text, words.start + 1, " it him her them ") &&
        sm_parsed_tag_is(text, words.start + 1, " prp ") && sm_draft_draw(draft, 4) > 0) {
        bool is_thing = sm_parsed_form_is(text, words.start + 1, " it them ");
        draft->replaced_word = words.start + 1;
        draft->replacement = is_thing ? "something" : "someone";
        return is_thing ? "what" : "who";
    }
    if (traits & SM_ACTIVE && length(subject) == 1 &&
        sm_parsed_form_is(text, subject.start, " he she ") && sm_draft_draw(draft, 2)) {
        draft->replaced_word = subject.start;
        draft->replacement = "someone";
        return "who";
    }
    if (has_object && sm_parsed_form_is(text, words.start + 1, " a an ") &&
        !sm_parsed_form_is(text, words.start + 2, " lot few little bit number couple ") &&
        sm_draft_draw(draft, 2))
        return sm_draft_draw(draft, 2) ? "what kind" : "which one";
    static const char *const circumstances[] = {"why", "how", "how", "when", "where"};
    bool is_bare = sm_parsed_find_tag(text, words, " in rb cd ") < 0 &&
                   sm_parsed_sentence(text, filling->clause->sentence).start + 1 >= subject.start;
    return circumstances[sm_draft_draw(draft, !(traits & SM_EVENT) ? 1 : is_bare ? 5 : 3)];
}

static SmSpan write_slot(SmDraft *draft, const Filling *filling, const char *slot,
                         SmAgreement agreement, SmInitial initial) {
    const SmPredicate *predicate = &filling->predicate;
    const char *auxiliary = sm_auxiliary_agree(predicate->auxiliary, agreement), *negation;
    bool is_past = predicate->traits & SM_PAST;
    if (strcmp(slot, "SAME") == 0 && !predicate->pronoun) {
        SmSpan subject = filling->clause->subject;
        for (int32_t i = subject.start; i < subject.end; i++)
            sm_draft_write_word(draft, draft->text->forms->pdata[i],
                                i > subject.start       ? SM_AS_WRITTEN
                                : initial == SM_CAPITAL ? SM_CAPITAL
                                                        : inner_initial(draft->text, i));
        return SM_NO_SPAN;
    }
    if (strcmp(slot, "NOT") == 0) {
        SmSpan span =
            sm_draft_write_word(draft, sm_auxiliary_negate(auxiliary, &negation), initial);
        sm_draft_write_word(draft, negation, SM_AS_WRITTEN);
        return span;
    }
    const char *const values[][2] = {{"SAME", predicate->pronoun},
                                     {"OTHER", filling->other},
                                     {"AUX", auxiliary},
                                     {"DO", sm_auxiliary_agree(is_past ? "did" : "do", agreement)},
                                     {"CAN", is_past ? "could" : "can"},
                                     {"WH", filling->remnant}};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (strcmp(slot, values[i][0]) == 0)
            return sm_draft_write_words(draft, values[i][1], initial);
    return sm_draft_write_word(draft, slot, initial);
}

static void write_pattern(SmDraft *draft, const Filling *filling,
                          const SmEllipsisPattern *pattern) {
    SmAgreement agreement =
        strstr(pattern->words, "OTHER") ? filling->other_agreement : filling->predicate.agreement;
    g_auto(GStrv) slots = g_strsplit(pattern->words, " ", 0);
    bool is_first = pattern->placement != SM_PLACE_AFTER_CLAUSE;
    for (char **slot = slots; *slot; slot++) {
        bool is_trigger = **slot == '*';
        SmSpan span = write_slot(draft, filling, *slot + is_trigger, agreement,
                                 is_first ? SM_CAPITAL : SM_AS_WRITTEN);
        if (is_trigger)
            draft->trigger = span;
        is_first = (is_first && sm_word_is_in(*slot, " - “ \" ")) ||
                   (**slot == '?' && slot[1] && *slot[1] == '*');
    }
}

static bool ends_sentence(const SmParsedText *text, const SmClause *clause) {
    int32_t end = sm_parsed_sentence(text, clause->sentence).end;
    while (end > clause->end && sm_parsed_tag_is(text, end - 1, SM_PUNCTUATION_TAGS))
        end--;
    return end == clause->end;
}

static bool suits(const SmParsedText *text, const Filling *filling,
                  const SmEllipsisPattern *pattern) {
    const SmClause *clause = filling->clause;
    unsigned traits = filling->predicate.traits;
    bool is_main = clause->role == SM_CLAUSE_MAIN;
    bool is_tag = pattern->placement == SM_PLACE_AFTER_CLAUSE && strchr(pattern->words, '?');
    if (pattern->needs & ~traits || (!filling->predicate.pronoun && is_tag))
        return false;
    if (pattern->placement == SM_PLACE_BEFORE_CLAUSE)
        return is_main && clause->subject.start == sm_parsed_sentence(text, clause->sentence).start;
    if (is_tag)
        return is_main && ends_sentence(text, clause);
    /* Only an ellipsis that repeats the subject, or stands beside it, picks out an inner clause. */
    if (pattern->placement == SM_PLACE_NEXT_SENTENCE)
        return is_main || (clause->role == SM_CLAUSE_COMPLEMENT && ends_sentence(text, clause) &&
                           strstr(pattern->words, "SAME *AUX"));
    return is_main || (!filling->remnant && clause->role == SM_CLAUSE_COMPLEMENT) ||
           g_str_has_prefix(pattern->words, ", as ") || g_str_has_prefix(pattern->words, "like ");
}

static const SmEllipsisPattern *choose_pattern(SmDraft *draft, const Filling *filling,
                                               SmEllipsisPatterns table) {
    const SmEllipsisPattern *chosen = NULL;
    size_t n_suitable = 0;
    for (size_t i = 0; i < table.n_patterns; i++)
        if (suits(draft->text, filling, &table.patterns[i]) &&
            sm_draft_draw(draft, ++n_suitable) == 0)
            chosen = &table.patterns[i];
    return chosen;
}

/* The text's own next sentence may part an ellipsis from its antecedent, if it offers no other. */
static bool is_harmless(const SmParsedText *text, guint index, const Filling *filling) {
    if (index >= text->sentences->len)
        return false;
    SmSpan sentence = sm_parsed_sentence(text, index);
    if (length(sentence) > SHORT_SENTENCE_WORDS)
        return false;
    if (sm_parsed_find_tag(text, sentence, SM_FINITE_TAGS " vb ") < 0)
        return true;
    const SmClause *end = (const SmClause *)text->clauses->data + text->clauses->len;
    bool has_clause = false;
    for (const SmClause *later = filling->clause; later < end && later->sentence <= index;
         later++) {
        SmPredicate predicate;
        if (later->sentence < index)
            continue;
        if (filling->remnant || !sm_predicate_find(text, later, &predicate) ||
            strcmp(predicate.auxiliary, filling->predicate.auxiliary) == 0)
            return false;
        has_clause = true;
    }
    return has_clause;
}

static void write_asides(SmDraft *draft) {
    static const char *const asides[] = {"Oh .",
                                         "Really ?",
                                         "Hmm .",
                                         "I see .",
                                         "Well , well .",
                                         "Wait a minute .",
                                         "Yeah .",
                                         "There was a pause .",
                                         "That 's what I heard .",
                                         "Believe me .",
                                         "Think about that .",
                                         "It sounds odd , I know ."};
    guint first = sm_draft_draw(draft, G_N_ELEMENTS(asides)),
          n = 1 + (sm_draft_draw(draft, 3) == 0);
    for (guint i = 0; i < n; i++) {
        sm_draft_write_words(draft, asides[(first + 5 * i) % G_N_ELEMENTS(asides)], SM_AS_WRITTEN);
        sm_draft_end_sentence(draft);
    }
}

/* A later clause would be the nearer antecedent, so the sentence stops before one. */
static void write_as_next_sentence(SmDraft *draft, const Filling *filling,
                                   const SmEllipsisPattern *pattern, guint *next, int32_t *room) {
    const SmParsedText *text = draft->text;
    const SmClause *clause = filling->clause;
    SmSpan sentence = sm_parsed_sentence(text, clause->sentence),
           rest = {clause->end, sentence.end};
    bool keeps_rest = sm_parsed_find_tag(text, rest, SM_FINITE_TAGS) < 0 ||
                      (length(rest) <= SHORT_SENTENCE_WORDS && !filling->remnant &&
                       sm_parsed_find_form(text, (SmSpan){rest.start, rest.start + 2},
                                           " because if when although unless ") >= 0);
    sm_draft_copy_words(draft, (SmSpan){sentence.start, keeps_rest ? rest.end : rest.start},
                        SM_AS_WRITTEN);
    if (!keeps_rest || !sm_parsed_tag_is(text, rest.end - 1, SM_PUNCTUATION_TAGS))
        sm_draft_write_word(draft, filling->predicate.traits & SM_QUESTION ? "?" : ".",
                            SM_AS_WRITTEN);
    sm_draft_end_sentence(draft);
    bool echoes =
        filling->remnant || strstr(pattern->words, "*AUX") || strstr(pattern->words, "*NOT");
    if (echoes && is_harmless(text, *next, filling) &&
        length(sm_parsed_sentence(text, *next)) <= *room) {
        *room -= length(sm_parsed_sentence(text, *next));
        sm_draft_copy_sentence(draft, (*next)++);
    } else if (sm_draft_draw(draft, 6) == 0) {
        write_asides(draft);
    }
    write_pattern(draft, filling, pattern);
}

static void write_context(SmDraft *draft, const Filling *filling,
                          const SmEllipsisPattern *pattern) {
    const SmParsedText *text = draft->text;
    const SmClause *clause = filling->clause;
    SmSpan sentence = sm_parsed_sentence(text, clause->sentence);
    int32_t room = SM_MAX_CONTEXT_WORDS - ADDED_WORDS - length(sentence);
    guint next = clause->sentence + 1;
    sm_draft_copy_earlier(draft, clause->sentence, &room);
    if (pattern->placement == SM_PLACE_NEXT_SENTENCE) {
        write_as_next_sentence(draft, filling, pattern, &next, &room);
    } else if (pattern->placement == SM_PLACE_BEFORE_CLAUSE) {
        write_pattern(draft, filling, pattern);
        sm_draft_copy_words(draft, sentence, inner_initial(text, sentence.start));
    } else {
        sm_draft_copy_words(draft, (SmSpan){sentence.start, clause->end}, SM_AS_WRITTEN);
        write_pattern(draft, filling, pattern);
        if (!ends_sentence(text, clause) && !sm_parsed_tag_is(text, clause->end, " , : . ") &&
            *pattern->words == ',')
            sm_draft_write_word(draft, ",", SM_AS_WRITTEN);
        if (!strchr(pattern->words, '?'))
            sm_draft_copy_words(draft, (SmSpan){clause->end, sentence.end}, SM_AS_WRITTEN);
    }
    sm_draft_end_sentence(draft);
    sm_draft_copy_later(draft, next, room);
}

/* Returns why the clause gives no pair, or NULL if it gave one. */
static const char *convert_clause(SmArticle *article, const SmParsedText *text,
                                  const SmClause *clause, SmLayer layer, const char *id) {
    enum { ONE_LOOK_ALIKE_IN = 30 };
    Filling filling = {.clause = clause};
    if (length(sm_parsed_sentence(text, clause->sentence)) > MAX_SENTENCE_WORDS)
        return "the sentence has over 60 words";
    if (!sm_predicate_find(text, clause, &filling.predicate))
        return "the clause has no whole, finite verb phrase of up to 25 words";
    g_auto(SmDraft) draft = sm_draft_begin(text, id);
    choose_other_subject(&draft, &filling);
    if (layer == SM_LAYER_SLUICE)
        filling.remnant = choose_remnant(&draft, &filling);
    if (g_strcmp0(filling.remnant, "why") == 0 && sm_draft_draw(&draft, 2))
        return "half of the clauses that only \"why\" suits are left out";
    bool is_look_alike = sm_draft_draw(&draft, ONE_LOOK_ALIKE_IN) == 0;
    const SmEllipsisPattern *pattern =
        choose_pattern(&draft, &filling,
                       is_look_alike ? sm_look_alike_patterns(layer) : sm_ellipsis_patterns(layer));
    if (!pattern)
        return "no pattern suits the clause";
    SmSpan words = filling.predicate.words;
    if (!is_look_alike)
        draft.antecedent_words = (SmSpan){layer == SM_LAYER_SLUICE         ? clause->subject.start
                                          : pattern->needs & SM_INFINITIVE ? words.start + 2
                                                                           : words.start,
                                          words.end};
    write_context(&draft, &filling, pattern);
    sm_draft_add_pair(&draft, article, id);
    return NULL;
}

/* One in how many such words is asked about, with no answer; 0 if it may be an ellipsis. The more
 * it looks like one, the more often. */
static guint look_alike_rarity(const SmParsedText *text, SmSpan sentence, int32_t word,
                               SmLayer layer) {
    SmSpan before = {MAX(sentence.start, word - 4), word};
    SmSpan after = {word + 1, MIN(sentence.end, word + 4)};
    if (layer == SM_LAYER_SLUICE) {
        int32_t verb = sm_parsed_find_tag(text, after, SM_FINITE_TAGS " to ");
        if (verb < 0 ||
            sm_parsed_find_tag(text, (SmSpan){word, verb}, SM_PUNCTUATION_TAGS "cc in ") >= 0)
            return 0;
        return word == sentence.start || sm_parsed_tag_is(text, word - 1, " vb vbp vbd ") ? 2 : 10;
    }
    if (sm_parsed_tag_is(text, word, " nn nns "))
        return 1;
    bool is_last = length(after) == 0 || sm_parsed_tag_is(text, word + 1, " . , : cc ");
    if (is_last && sm_parsed_tag_is(text, word, " vb vbd vbg vbn vbp vbz ") &&
        sm_parsed_find_form(text, before, " what whatever who where ") >= 0)
        return 1;
    if (length(after) > 1 && sm_parsed_form_is(text, word, " do does did have has had ") &&
        sm_parsed_form_is(text, word + 1, " a an some no my your his their our ") &&
        sm_parsed_tag_is(text, word - 1, " prp nn nns nnp to "))
        return 4;
    return length(after) > 1 && sm_parsed_tag_is(text, word, SM_FINITE_TAGS) &&
                   sm_parsed_tag_is(text, word + 1, " rb ") &&
                   sm_parsed_tag_is(text, word + 2, " vb vbn vbg jj ") &&
                   sm_trigger_candidate(text->forms->pdata[word + 2]) == SM_N_LAYERS
               ? 12
               : 0;
}

static void add_look_alikes(SmArticle *article, const SmParsedText *text, guint index,
                            SmLayer layer, const char *sentence_id) {
    SmSpan sentence = sm_parsed_sentence(text, index);
    for (int32_t i = sentence.start; i < sentence.end && length(sentence) <= MAX_SENTENCE_WORDS;
         i++) {
        guint rarity = sm_trigger_candidate(text->forms->pdata[i]) == layer
                           ? look_alike_rarity(text, sentence, i, layer)
                           : 0;
        if (rarity == 0)
            continue;
        g_autofree char *id = g_strdup_printf("%s:%d:look-alike", sentence_id, i - sentence.start);
        g_auto(SmDraft) draft = sm_draft_begin(text, id);
        if (sm_draft_draw(&draft, rarity) > 0)
            continue;
        int32_t room = SM_MAX_CONTEXT_WORDS - ADDED_WORDS - length(sentence);
        draft.trigger_word = i;
        sm_draft_copy_earlier(&draft, index, &room);
        sm_draft_copy_sentence(&draft, index);
        sm_draft_copy_later(&draft, index + 1, room);
        sm_draft_add_pair(&draft, article, id);
    }
}

void sm_ellipsis_generate(SmArticle *article, const SmParsedText *text, const char *name,
                          size_t first_sentence) {
    SmLayer layer = strcmp(article->kind->name, "vpe") == 0 ? SM_LAYER_VPE : SM_LAYER_SLUICE;
    const SmClause *clauses = (const SmClause *)text->clauses->data;
    for (guint s = 0, c = 0; s < text->sentences->len; s++) {
        g_autofree char *sentence_id = g_strdup_printf("%s:%zu", name, first_sentence + s);
        for (; c < text->clauses->len && clauses[c].sentence == s; c++) {
            g_autofree char *id = g_strdup_printf(
                "%s:%d:%s", sentence_id,
                clauses[c].subject.start - sm_parsed_sentence(text, s).start, article->kind->name);
            const char *reason = convert_clause(article, text, &clauses[c], layer, id);
            if (reason)
                sm_counts_add(&article->dropped, reason, 1);
        }
        add_look_alikes(article, text, s, layer, sentence_id);
    }
}
