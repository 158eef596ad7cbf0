/* Runs the document head over whole documents. The ranks share the encoder's work, and rank 0 links
 * what they send back. */
#pragma once
#include "infer/document/annotator.h"
#include "train/dispatcher.h"

/* Returns a new article for each of `gold`, with its text and the model's annotation. Of the gold
 * labels it sees only where the bridging anaphors are, for the bridges marked as given. */
GPtrArray *sm_annotate_documents(SmDispatcher *dispatcher, const GPtrArray *gold,
                                 SmAnnotation annotation, int32_t max_length, const char *label,
                                 GError **error);
