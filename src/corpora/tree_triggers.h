/* Ellipsis triggers by rule, from English trees of Universal Dependencies.
 *
 * A trigger is an auxiliary, modal or "be" that heads a clause ("I can", "older than he is"); a
 * finite "do" without a complement, "do so" or "do the same"; a "to" that is a complement without a
 * verb ("I want to"); or a wh-word that ends its clause ("I know why"). Question tags, "do it" and
 * fronted predicates ("where it is") are none. Broken-off speech, "may or may not go", "what" and
 * "that's why" are in doubt, as are all the candidates of a sentence without a tree. */
#pragma once
#include "corpora/source.h"

/* Adds triggers and doubts to the source's document. A source without trees of its own takes that
 * of each sentence with the same words in the CoNLL-U file `trees_path`, which may be NULL. Counts
 * the sentences that have none. */
bool sm_tree_triggers_add(SmDocument *document, const SmSource *source, const char *trees_path,
                          size_t *n_unparsed, GError **error);
