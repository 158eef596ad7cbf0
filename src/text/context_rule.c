#include "text/context_rule.h"

#include "base/search.h"

#include <string.h>

static bool parse_count(const char *text, int32_t *count) {
    guint64 number = 0;
    bool is_valid = g_ascii_string_to_unsigned(text, 10, 0, INT32_MAX, &number, NULL);
    *count = (int32_t)number;
    return is_valid;
}

bool sm_context_rule_parse(const char *text, const SmKind *kind, SmContextRule *rule,
                           GError **error) {
    bool is_paper = strcmp(text, "paper") == 0;
    if (is_paper && kind && kind->decoding == SM_DECODE_BRIDGING) {
        *rule = (SmContextRule){2, 0, .has_first_sentence = true, .outside_is_no_answer = true};
        return true;
    }
    if (is_paper || strcmp(text, "document") == 0) {
        *rule = SM_WHOLE_DOCUMENT;
        return true;
    }
    *rule = (SmContextRule){.has_first_sentence = g_str_has_prefix(text, "first+")};
    g_auto(GStrv) counts =
        g_strsplit(text + (rule->has_first_sentence ? strlen("first+") : 0), ",", 3);
    return (g_strv_length(counts) == 2 && parse_count(g_strstrip(counts[0]), &rule->before) &&
            parse_count(g_strstrip(counts[1]), &rule->after)) ||
           sm_bad_input(error,
                        "context '%s': expected paper, document, B,A or first+B,A, where B and A "
                        "count the sentences before and after, as in 3,1",
                        text);
}

char *sm_context_rule_print(const SmContextRule *rule) {
    if (rule->before == INT32_MAX && rule->after == INT32_MAX)
        return NULL;
    return g_strdup_printf("%s%d,%d", rule->has_first_sentence ? "first+" : "", rule->before,
                           rule->after);
}

bool sm_context_rule_apply(const SmContextRule *rule, int32_t n_sentences, int32_t *first,
                           int32_t *last) {
    *first -= MIN(rule->before, *first);
    *last += MIN(rule->after, n_sentences - 1 - *last);
    if (rule->has_first_sentence && *first == 1)
        *first = 0;
    return rule->has_first_sentence && *first > 0;
}

int32_t sm_sentence_at(const GArray *sentences, int32_t offset) {
    int32_t n_begun = SM_COUNT_UP_TO(sentences, SmSpan, start, offset);
    return MAX(n_begun - 1, 0);
}
