/* Binary search in a GArray of structs, by an int32_t member that never falls along the array. */
#pragma once
#include <glib.h>
#include <stddef.h>
#include <stdint.h>

/* How many elements have a `member` below the limit, or at most the limit. That is also the index
 * of the first one that has not. */
#define SM_COUNT_BELOW(array, Type, member, limit)                                                 \
    sm_count_keys_below(array, sizeof(Type), SM_INT32_OFFSET(Type, member), limit)
#define SM_COUNT_UP_TO(array, Type, member, limit)                                                 \
    SM_COUNT_BELOW(array, Type, member, (int64_t)(limit) + 1)

/* A member of another type does not compile. */
#define SM_INT32_OFFSET(Type, member) _Generic((Type){0}.member, int32_t : offsetof(Type, member))

static inline int32_t sm_count_keys_below(const GArray *array, size_t element_bytes,
                                          size_t key_offset, int64_t limit) {
    guint low = 0;
    for (guint high = array->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (*(const int32_t *)(array->data + middle * element_bytes + key_offset) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return (int32_t)low;
}
