/* Strict JSON over cJSON, which by itself cuts strings short at bad escapes and ignores whatever
 * follows the first value. Loop with cJSON_ArrayForEach: indexing in a loop is quadratic. */
#pragma once
#include "base/input.h"

#include <cJSON.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* Without memory, cJSON leaves a value out of the tree that is being built, and the rest would be
 * written as if whole. After this it aborts, as GLib does. It holds for the whole process, so main
 * calls it and the library does not. */
void sm_json_abort_without_memory(void);

/* Parses one value. `text` is valid UTF-8 and starts at line `first_line` of `path`; an error
 * reads "PATH:LINE:COLUMN: ...". */
cJSON *sm_json_parse(const char *text, const char *path, size_t first_line, GError **error);
cJSON *sm_json_read(const char *path, GError **error);

/* The same for a file of settings, which has a far lower limit on its size and no key twice. */
cJSON *sm_json_read_settings(const char *path, GError **error);

/* JSON Lines. `next` passes over blank lines, and refuses a key that an object has twice; after it
 * has returned NULL, call sm_lines_finish. */
SmLines *sm_json_lines_open(const char *path, GError **error);
cJSON *sm_json_lines_next(SmLines *lines);

/* Writes the value atomically, indented, with a last newline. */
bool sm_json_write(const char *path, const cJSON *json, GError **error);

/* The value as text, which the caller frees with g_free. cJSON prints at most 2 GiB. Bytes that
 * are not UTF-8 become U+FFFD. */
char *sm_json_print(const cJSON *json, bool indented);

/* The same, but NULL if the text passes that size or the memory. */
char *sm_json_try_print(const cJSON *json, bool indented);

/* The member with exactly this key, or NULL. `object` may be NULL or of any type. */
cJSON *sm_json_get(const cJSON *object, const char *key);

/* NULL also for a member that is null. */
static inline const cJSON *sm_json_given(const cJSON *object, const char *key) {
    const cJSON *member = sm_json_get(object, key);
    return cJSON_IsNull(member) ? NULL : member;
}

/* NAN unless the member is a number. */
static inline double sm_json_get_number(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(sm_json_get(object, key));
}

/* Members that must be there with the right type. The caller adds the place to the error. */
const char *sm_json_string(const cJSON *object, const char *key, GError **error);
const cJSON *sm_json_array(const cJSON *object, const char *key, GError **error);
const cJSON *sm_json_object(const cJSON *object, const char *key, GError **error);
bool sm_json_integer(const cJSON *object, const char *key, int64_t min, int64_t max, int64_t *value,
                     GError **error);

/* A copy of the member "id", which some tools write as a number. */
char *sm_json_id(const cJSON *json, GError **error);

/* Fails if any object in the tree has a key twice: cJSON would take the first, Python the last. */
bool sm_json_check_unique_keys(const cJSON *json, GError **error);
