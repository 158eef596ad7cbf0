/* The constituency trees of a document, built from left to right. Spans count its words. */
#pragma once
#include "corpora/source.h"

enum { SM_NO_NODE = -1, SM_MAX_TREE_DEPTH = 1000 };

/* A phrase, or a word under its tag. */
typedef struct {
    char label[8]; /* without function tags and indices: "NP" for "NP-SBJ-1" */
    SmSpan words;
    int32_t parent, first_child, last_child, next_sibling;
    bool has_np_below;
} SmNode;

typedef struct {
    GArray *nodes;  /* of SmNode, each after its parent */
    GArray *leaves; /* of int32_t: each word's node */
    int32_t open;   /* the innermost phrase that is not closed yet */
    int depth;      /* how many are open */
} SmForest;

SmForest sm_forest_init(void);
void sm_forest_clear(SmForest *forest);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SmForest, sm_forest_clear)

bool sm_forest_open(SmForest *forest, const char *label, GError **error);
void sm_forest_add_word(SmForest *forest, const char *tag);

/* A phrase without words, as one that held only a trace, is removed. */
bool sm_forest_close(SmForest *forest, GError **error);

/* Goes back to when no phrase was open, and there were so many nodes and words. */
void sm_forest_cut_back(SmForest *forest, guint n_nodes, guint n_words);

/* Builds the trees from CoNLL-2012's parse column. */
bool sm_forest_read_column(SmForest *forest, const SmSource *source, GError **error);

/* NULL for SM_NO_NODE. */
const SmNode *sm_forest_node(const SmForest *forest, int32_t index);
const SmNode *sm_forest_leaf(const SmForest *forest, int32_t word);

/* Whether there is a node and its label is in a list such as " np nx ". */
bool sm_node_is(const SmNode *node, const char *labels);

/* Sets the mention's head and core_end much as Collins's rules do, and tells whether the
 * mention is a constituent. */
bool sm_forest_find_head(const SmForest *forest, SmSourceMention *mention);
