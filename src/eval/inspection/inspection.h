/* What `inspect` says of a dataset, as JSON and as text.
 *
 * A question is "answered", "impossible", or has its "answer_outside" the context. A window holds
 * the "first_answer", only an "other_answer", or "no_answer" though another window has one; those
 * of a question whose answer no window holds are "unusable". Above 200,000 questions the ceilings
 * cover only "ceiling_questions". In "overlap", a context is shared if the training set has a
 * quarter of its fingerprints, and "text_percent" is the share of all that it has. */
#pragma once
#include "data/stream.h"

typedef struct {
    const SmKind *kind; /* NULL takes the pairs' own, or else squad */
    int32_t max_answer;
} SmInspectionOptions;

/* Figures about tokens and windows need a stream with a dataset, all of which is checked. */
cJSON *sm_inspect(SmStream stream, const SmInspectionOptions *options, GError **error);

/* Adds to the report on `stream` how much of its text a training set has. */
bool sm_inspect_overlap(cJSON *report, SmStream stream, SmStream training, GError **error);

/* One question, with its windows if the stream has a dataset; or the document with this title. */
cJSON *sm_inspect_example(SmStream stream, const char *id, GError **error);
cJSON *sm_inspect_document(const SmArticle *article);

/* {"text", "start", "end"}. */
cJSON *sm_inspection_span(const SmText *text, SmSpan span);

/* The key for a role in reports and examples. */
const char *sm_window_role_name(SmWindowRole role);

/* The caller frees these. `reports` is an array; each gets a column. */
char *sm_inspection_render(const cJSON *reports);
char *sm_inspection_render_example(const cJSON *example);
char *sm_inspection_render_document(const cJSON *example);

/* A line for each member of a flat object. */
char *sm_inspection_render_fields(const cJSON *object);
