#include "base/json.h"

#include "base/input.h"
#include "base/output.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Finds the first \u escape at which cJSON would silently end its string. */
static const char *find_bad_escape(const char *text) {
    for (const char *c = text; (c = strchr(c, '\\')) && c[1]; c += 2)
        if (c[1] == 'u' &&
            (!g_ascii_isxdigit(c[2]) || !g_ascii_isxdigit(c[3]) || !g_ascii_isxdigit(c[4]) ||
             !g_ascii_isxdigit(c[5]) || strncmp(c + 2, "0000", 4) == 0))
            return c;
    return NULL;
}

static void report(const char *text, const char *place, const char *path, size_t line,
                   const char *cause, GError **error) {
    const char *line_start = text;
    for (const char *c = text; c < place; c++)
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
    g_autofree char *excerpt = g_utf8_make_valid(place, (gssize)MIN(strcspn(place, "\r\n"), 24));
    long column = g_utf8_strlen(line_start, place - line_start) + 1;
    if (*excerpt)
        sm_bad_input(error, "%s:%zu:%ld: %s near '%s'", path, line, column, cause, excerpt);
    else
        sm_bad_input(error, "%s:%zu:%ld: %s", path, line, column, cause);
}

cJSON *sm_json_parse(const char *text, const char *path, size_t first_line, GError **error) {
    const char *place = find_bad_escape(text);
    if (place) {
        report(text, place, path, first_line, "invalid JSON: a NUL or malformed \\u escape", error);
        return NULL;
    }
    g_autoptr(cJSON) json = cJSON_ParseWithOpts(text, &place, false);
    place += strspn(place, " \t\r\n");
    if (json && !*place)
        return g_steal_pointer(&json);
    report(text, place, path, first_line,
           json     ? "invalid JSON: more text after the first value"
           : *place ? "invalid JSON"
                    : "invalid JSON: the text ends too early, or has a comma too many",
           error);
    return NULL;
}

cJSON *sm_json_read(const char *path, GError **error) {
    g_autofree char *text = sm_read_text(path, error);
    return text ? sm_json_parse(text, path, 1, error) : NULL;
}

char *sm_json_print(const cJSON *json, bool indented) {
    /* GLib and cJSON both allocate with malloc. */
    char *text = indented ? cJSON_Print(json) : cJSON_PrintUnformatted(json);
    if (!text)
        g_error("out of memory while printing JSON");
    return text;
}

bool sm_json_write(const char *path, const cJSON *json, GError **error) {
    g_autoptr(SmOutput) output = sm_output_file(path, error);
    if (!output)
        return false;
    g_autofree char *text = sm_json_print(json, true);
    fprintf(sm_output_stream(output), "%s\n", text);
    return sm_output_commit(output, error);
}

cJSON *sm_json_get(const cJSON *object, const char *key) {
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

static const cJSON *get_typed(const cJSON *object, const char *key,
                              cJSON_bool (*is_type)(const cJSON *), const char *type,
                              GError **error) {
    const cJSON *member = sm_json_get(object, key);
    if (is_type(member))
        return member;
    if (member)
        sm_bad_input(error, "\"%s\" must be %s", key, type);
    else
        sm_bad_input(error, "\"%s\" is missing", key);
    return NULL;
}

const char *sm_json_string(const cJSON *object, const char *key, GError **error) {
    return cJSON_GetStringValue(get_typed(object, key, cJSON_IsString, "a string", error));
}

const cJSON *sm_json_array(const cJSON *object, const char *key, GError **error) {
    return get_typed(object, key, cJSON_IsArray, "an array", error);
}

const cJSON *sm_json_object(const cJSON *object, const char *key, GError **error) {
    return get_typed(object, key, cJSON_IsObject, "an object", error);
}

bool sm_json_integer(const cJSON *object, const char *key, int64_t min, int64_t max, int64_t *value,
                     GError **error) {
    const cJSON *member = get_typed(object, key, cJSON_IsNumber, "a number", error);
    if (!member)
        return false;
    double number = member->valuedouble;
    if (number != floor(number) || fabs(number) > 0x1p53 || (int64_t)number < min ||
        (int64_t)number > max)
        return sm_bad_input(
            error, "\"%s\" must be a whole number from %" PRId64 " to %" PRId64 ", not %.15g", key,
            min, max, number);
    *value = (int64_t)number;
    return true;
}

char *sm_json_id(const cJSON *json, GError **error) {
    int64_t number;
    if (!cJSON_IsNumber(sm_json_get(json, "id")))
        return g_strdup(sm_json_string(json, "id", error));
    if (!sm_json_integer(json, "id", 0, (int64_t)1 << 53, &number, error))
        return NULL;
    return g_strdup_printf("%" G_GINT64_FORMAT, number);
}

bool sm_json_check_unique_keys(const cJSON *json, GError **error) {
    if (!json->child)
        return true;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *member;
    cJSON_ArrayForEach (member, json) {
        if (cJSON_IsObject(json) && !g_hash_table_add(seen, member->string))
            return sm_bad_input(error, "\"%s\" is given twice", member->string);
        if (!sm_json_check_unique_keys(member, error))
            return false;
    }
    return true;
}
