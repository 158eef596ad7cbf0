/* Finds a labelled stretch of text whose offset or spelling is slightly off. It moves to where
 * the offset points if counted in UTF-16, in bytes or with CRLF as one character; or to the nearest
 * copy within 8 characters; or to a copy of whole words that is the only one, or four times nearer
 * than the next. It may differ from the text in white space, or at its offset in case. */
#pragma once
#include "text/quota.h"
#include "text/text.h"

/* What the readers count such labels as. */
#define SM_MOVED "with a corrected offset"
#define SM_NO_PLACE "whose answer has no place, so that training skips them"
#define SM_FURTHER_NO_PLACE "with a further answer that has no place"

/* Where `wording` stands, given that its label says `start`, or -1 for nowhere. Absent if that is
 * in doubt, or if the quota cannot pay for the search. */
SmSpan sm_place_wording(const SmText *text, const char *wording, int64_t start, SmQuota *quota);
