/* Fuzzes `convert`. An input's first byte picks the case and its second the options (see corpus.c);
 * the rest holds the case's files and then a split file, with a form feed between each two. */
#pragma once
#include "fuzz/fuzz.h"

enum { FUZZ_MAX_FILES = 3 };

typedef struct {
    const char *format, *kind;
    const char *files[FUZZ_MAX_FILES]; /* the input first; those in text/ are given by --text */
} FuzzCorpus;

/* Aborts unless the corpus is refused as bad input, or gives pairs that read back. */
void fuzz_convert(const FuzzCorpus *cases, size_t n_cases, const uint8_t *bytes, size_t n_bytes);
