/* What every unit test includes: cmocka, scratch files and checks on errors. */
#pragma once
#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

/* A path in a folder that is removed at exit. The string lives until then too. */
const char *scratch_path(const char *name);

/* Writes the text there, and returns the path. */
const char *scratch_file(const char *name, const char *text);

/* A path below $SPANMIX_DATA. Without that variable, the test is skipped. */
const char *data_path(const char *name);

/* Fails with the error's message, if there is an error. */
void assert_no_error(const GError *error);

/* Checks for bad input whose message holds `part`, then clears the error. */
void assert_bad_input(GError **error, const char *part);
