/* Questions repeat their document's text, so labels that all point at each other could turn a small
 * file into gigabytes, or hours. A budget keeps the work on a document linear in its length. */
#pragma once
#include "base/error.h"

#include <stdint.h>

typedef struct {
    int64_t allowed, spent;
} SmBudget;

SmBudget sm_budget_for(size_t n_document_chars);

/* Pays for one item, such as an answer, with so many characters. False once too much is spent. */
bool sm_budget_spend(SmBudget *budget, int64_t n_chars);

/* Fails, naming the document, if too much was spent. */
bool sm_budget_check(const SmBudget *budget, const char *document, GError **error);
