/* Splits raw English into words and sentences as Universal Dependencies does, in linear time.
 * The rules are in splitter/, and bench/splitting.c measures them. */
#pragma once
#include "text/annotation.h"
#include "text/passage.h"
#include "text/spans.h"

/* Text without spaces is cut at this, and text without punctuation at SM_MAX_SENTENCE_WORDS. */
enum { SM_MAX_WORD_CHARS = 1000 };

/* Gives the document words if it has none, and then sentences if it has none. Every character that
 * is not blank is in one word. */
void sm_document_split(SmDocument *document);

/* White space, control characters, and the invisible ones that stand between words. */
bool sm_char_is_blank(gunichar c);
