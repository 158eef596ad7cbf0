/* The pairs of tests/support/word_peer.py, as one batch for DrQA or QANet. */
#pragma once
#include "support/models.h"

enum { WORD_MAX_LENGTH = 80 };

/* Each window has a dropout key of its own. */
SmBatch *word_batch(const char *model, const char *pairs);
