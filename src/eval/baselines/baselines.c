#include "eval/baselines/baselines.h"

#include "eval/baselines/rules.h"
#include "eval/match.h"

/* An answer such as "." scores no F1 even against itself, so another is preferred. */
static SmSpan gold_answer(G_GNUC_UNUSED const SmPassage *passage, const SmQuestion *question) {
    SmSpan span = SM_NO_SPAN;
    for (guint i = 0; i < question->answers->len; i++) {
        const SmAnswer *answer = &g_array_index(question->answers, SmAnswer, i);
        g_autofree char *normal = sm_match_normalize(answer->text);
        if (sm_span_is_present(answer->span) && *normal)
            return answer->span;
        span = sm_span_is_present(span) ? span : answer->span;
    }
    return span;
}

typedef enum { NEEDS_TEXT, NEEDS_ANAPHOR, NEEDS_MENTIONS } Needs;

typedef struct {
    const char *name;
    SmRule *rule; /* NULL for the kind's own */
    Needs needs;
} Baseline;

static const Baseline baselines[] = {
    {"trivial", NULL, NEEDS_TEXT},
    {"overlap", sm_rule_overlap, NEEDS_TEXT},
    {"previous-sentence", sm_rule_previous_sentence, NEEDS_ANAPHOR},
    {"previous-clause", sm_rule_previous_clause, NEEDS_ANAPHOR},
    {"previous-predicate", sm_rule_previous_predicate, NEEDS_ANAPHOR},
    {"nearest-mention", sm_rule_nearest_mention, NEEDS_MENTIONS},
    {"first-mention", sm_rule_first_mention, NEEDS_MENTIONS},
    {"same-string", sm_rule_same_string, NEEDS_MENTIONS},
    {"gold", gold_answer, NEEDS_TEXT},
};

static bool check_needs(const Baseline *baseline, const SmItem *item, GError **error) {
    const char *lack = NULL;
    if (baseline->needs >= NEEDS_ANAPHOR && !sm_span_is_present(item->question->anaphor))
        lack = "an \"anaphor\"";
    else if (baseline->needs == NEEDS_MENTIONS && !item->article->document)
        lack = "a \"document\" with mentions";
    return !lack || sm_bad_input(error, "the baseline %s needs %s, which question '%s' lacks",
                                 baseline->name, lack, item->question->id);
}

SmPredictions *sm_baseline_predict(const char *name, const SmGold *gold, GError **error) {
    const Baseline *baseline = sm_table_find(baselines, name, "baseline", error);
    if (!baseline)
        return NULL;
    if (!baseline->rule)
        return sm_baseline_predict(gold->kind->baseline, gold, error);
    g_autoptr(SmPredictions) predictions = sm_predictions_new();
    g_autoptr(SmPassage) passage = NULL;
    for (size_t i = 0; i < gold->n_items; i++) {
        const SmItem *item = &gold->items[i];
        if (!check_needs(baseline, item, error))
            return NULL;
        if (!passage || passage->text.bytes != item->paragraph->context) {
            sm_passage_free(passage);
            passage = sm_passage_new(item);
        }
        sm_predictions_add_span(predictions, item->question->id, &passage->text,
                                baseline->rule(passage, item->question));
    }
    return g_steal_pointer(&predictions);
}
