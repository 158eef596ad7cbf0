/* VP ellipses and sluices made from a treebank: an elliptical clause is put beside a real one,
 * which is then its antecedent. The wordings are in ellipsis_patterns.c.
 *
 * A VP ellipsis stands for the words after the first auxiliary, or else the whole verb phrase, and
 * a sluice for the clause from its subject on. The antecedent is in the same sentence, the one
 * before, further back or after the trigger. Look-alikes, such as "free will", have no answer. A
 * clause gives at most one pair, whose context has about 100 words at most. */
#pragma once
#include "corpora/clauses.h"

/* Adds a paragraph for each pair of the article's kind, vpe or sluice, and counts the clauses that
 * give none. Ids start with `name` and count sentences from `first_sentence`. They seed every
 * choice, so a document gives the same pairs whatever else is converted. */
void sm_ellipsis_generate(SmArticle *article, const SmParsedText *text, const char *name,
                          size_t first_sentence);
