/* From a text to its clusters and links: the splitter, the document head, then the span head for
 * each trigger. A document's result depends on no other document. */
#pragma once
#include "infer/resolver_plan.h"

/* docs/formats.md states it. */
#define SM_MAX_DOCUMENT_BYTES ((size_t)32 << 20)

/* The document has its text, and perhaps words or words and sentences. It gets the rest of these,
 * and the plan's kinds as its layers. It has mentions only if coreference is among them. Every span
 * is whole words, every trigger has an antecedent, and a bridge leads from an entity's first
 * mention to another entity. */
bool sm_resolve(SmSession *session, const SmResolverPlan *plan, SmDocument *document,
                const SmMonitor *monitor, GError **error);

/* Removes a resolved document's bridges and triggers whose score is below this. */
void sm_remove_weak_links(SmDocument *document, double min_score);
