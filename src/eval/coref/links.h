/* Coreference answers as links between places in a document, and the clusters that they make.
 * docs/tasks.md gives the rules. */
#pragma once
#include "eval/coref/clusters.h"
#include "eval/gold.h"
#include "infer/predictions.h"

/* Spans are in the document. */
typedef struct {
    SmMember mention;        /* the one asked about */
    SmMember key_antecedent; /* the one that it should point to; its span may be absent */
    SmSpan antecedent;       /* the one that it does point to; absent for "no antecedent" */
    bool is_answered;
    bool is_right; /* it points to its own entity, or rightly to nothing */
} SmCorefLink;

/* A link for each item, which the caller frees. Fails, saying what is lacking, without offsets or
 * if a question is not about a mention of its article's document. */
SmCorefLink *sm_links_new(const SmGold *gold, const SmPredictions *predictions, GError **error);

/* Clusters, as arrays of SmMember, from one document's links: an array of SmCorefLink pointers. The
 * response holds each span once, whatever cycles the links have. */
GArray *sm_links_key(const GPtrArray *links);
GArray *sm_links_response(const GPtrArray *links);
