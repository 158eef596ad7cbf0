#include "model/words/sizes.h"

static bool read_size(const SmSize *size, const cJSON *json, void *field, GError **error) {
    const cJSON *given = sm_json_get(json, size->name);
    if (size->type == SM_SIZE_RATE) {
        double rate = given ? cJSON_GetNumberValue(given) : size->fallback;
        *(float *)field = (float)rate;
        return (rate >= size->min && rate <= size->max) ||
               sm_bad_input(error, "\"%s\" must be a number from %g to %g", size->name, size->min,
                            size->max);
    }
    int64_t count = (int64_t)size->fallback;
    if (given &&
        !sm_json_integer(json, size->name, (int64_t)size->min, (int64_t)size->max, &count, error))
        return false;
    *(size_t *)field = (size_t)count;
    return size->type != SM_SIZE_ODD_COUNT || count % 2 ||
           sm_bad_input(error, "\"%s\" must be odd", size->name);
}

bool sm_sizes_read(const SmSize *sizes, const cJSON *json, void *fields, GError **error) {
    for (const SmSize *size = sizes; size->name; size++)
        if (!read_size(size, json, (char *)fields + size->offset, error))
            return false;
    return true;
}

bool sm_sizes_check(const SmSize *sizes, const cJSON *json, GError **error) {
    if (!cJSON_IsObject(json))
        return sm_bad_input(error, "expected a JSON object");
    size_t n_sizes = 0;
    while (sizes[n_sizes].name)
        n_sizes++;
    const cJSON *member;
    cJSON_ArrayForEach (member, json) {
        const SmSize *size =
            sm_table_find_row(sizes, n_sizes, sizeof *sizes, member->string, "key", error);
        union {
            size_t count;
            float rate;
        } field;
        if (!size || !read_size(size, json, &field, error))
            return false;
    }
    return true;
}
