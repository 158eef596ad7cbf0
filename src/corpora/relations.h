/* For formats whose mentions have ids, and whose relations join two of these. */
#pragma once
#include "corpora/source.h"

typedef enum { SM_COREFERENCE, SM_BRIDGING, SM_SPLIT_RELATION, SM_OTHER_RELATION } SmRelationType;

/* By the names that corpora and annotation tools use, in any case. */
SmRelationType sm_relation_type(const char *label);

typedef struct SmRelations SmRelations;

/* Borrows the source. */
SmRelations *sm_relations_new(SmSource *source);
void sm_relations_free(SmRelations *relations);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmRelations, sm_relations_free)

/* Gives an id to a mention of the source. */
void sm_relations_name(SmRelations *relations, const char *id, guint mention);

/* The index of the mention, or -1. */
int sm_relations_find(const SmRelations *relations, const char *id);

/* Stands at the source's current line. The mentions may be named later. */
void sm_relations_add(SmRelations *relations, SmRelationType type, const char *label,
                      const char *anaphor, const char *antecedent);

/* Merges the entities that corefer, and adds the bridging links to the source. */
void sm_relations_apply(SmRelations *relations);
