/* libFuzzer's mutator for a target whose input starts with JSON. Changes to bytes seldom leave it
 * valid, so most mutations here change one value of the tree. Whatever follows a NUL is kept. */
#pragma once
#include "base/json.h"

#include <string.h>

/* Only libFuzzer calls the mutator, so a build that replays files does without this. */
__attribute__((weak)) size_t LLVMFuzzerMutate(uint8_t *bytes, size_t n_bytes, size_t capacity);

static inline void fuzz_list_members(cJSON *parent, GPtrArray *parents, GPtrArray *members) {
    cJSON *member;
    cJSON_ArrayForEach (member, parent) {
        g_ptr_array_add(parents, parent);
        g_ptr_array_add(members, member);
        fuzz_list_members(member, parents, members);
    }
}

static inline cJSON *fuzz_random_value(GRand *random, const cJSON *other) {
    static const char *const edges[] = {"null", "true", "[]",     "{}",  "\"\"", "-1",
                                        "0.5",  "0.99", "1e-320", "1e6", "1e10", "1e300"};
    switch (g_rand_int_range(random, 0, 4)) {
    case 0:
        return cJSON_Parse(edges[g_rand_int(random) % G_N_ELEMENTS(edges)]);
    case 1:
        return cJSON_CreateNumber(g_rand_int_range(random, 0, 20));
    case 2:
        return cJSON_CreateNumber((double)((int64_t)1 << g_rand_int_range(random, 4, 34)) -
                                  g_rand_boolean(random));
    default:
        return cJSON_Duplicate(other, true);
    }
}

/* Removes a member, gives it another value, or puts a member from elsewhere beside it. */
static inline void fuzz_change_tree(cJSON *json, GRand *random) {
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    fuzz_list_members(json, parents, members);
    guint index = g_rand_int(random) % members->len;
    cJSON *parent = parents->pdata[index], *member = members->pdata[index];
    const cJSON *other = members->pdata[g_rand_int(random) % members->len];
    int action = g_rand_int_range(random, 0, 6);
    if (action == 0) {
        cJSON_Delete(cJSON_DetachItemViaPointer(parent, member));
    } else if (action == 1) {
        cJSON_AddItemToObject(parent, other->string ? other->string : "",
                              cJSON_Duplicate(other, true));
    } else {
        cJSON *value = fuzz_random_value(random, other);
        g_free(value->string);
        value->string = g_steal_pointer(&member->string);
        cJSON_ReplaceItemViaPointer(parent, member, value);
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t n_bytes, size_t capacity, unsigned seed) {
    size_t n_json = strnlen((const char *)bytes, n_bytes), n_rest = n_bytes - n_json;
    g_autoptr(cJSON) json = seed % 4 ? cJSON_ParseWithLength((const char *)bytes, n_json) : NULL;
    if (!json || !json->child)
        return LLVMFuzzerMutate(bytes, n_bytes, capacity);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    fuzz_change_tree(json, random);
    g_autofree char *text = sm_json_print(json, false);
    size_t length = strlen(text);
    if (length + n_rest > capacity)
        return LLVMFuzzerMutate(bytes, n_bytes, capacity);
    memmove(bytes + length, bytes + n_json, n_rest);
    memcpy(bytes, text, length); // NOLINT(bugprone-not-null-terminated-result)
    return length + n_rest;
}
