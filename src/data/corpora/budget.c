#include "data/corpora/budget.h"

#include "base/input.h"

/* The open corpora spend a small part of this, under any --context. */
enum { BASE_CHARS = 16 << 20, CHARS_PER_CHAR = 1000, ITEM_CHARS = 64 };

SmBudget sm_budget_for(size_t n_document_chars) {
    size_t allowed = MIN(BASE_CHARS + CHARS_PER_CHAR * n_document_chars, SM_MAX_TEXT_BYTES);
    return (SmBudget){.allowed = (int64_t)allowed};
}

bool sm_budget_spend(SmBudget *budget, int64_t n_chars) {
    budget->spent += ITEM_CHARS + n_chars;
    return budget->spent <= budget->allowed;
}

bool sm_budget_check(const SmBudget *budget, const char *document, GError **error) {
    return budget->spent <= budget->allowed ||
           sm_bad_input(error,
                        "the questions, contexts and answers of '%s' pass the limit of %d MiB for "
                        "a document of its length; check its labels, or divide it",
                        document, (int)(budget->allowed >> 20));
}
