#include "model/weights/stored.h"

bool sm_bytes_take(SmByteSpan *rest, uint64_t n, SmByteSpan *taken) {
    if (n > rest->size)
        return false;
    *taken = (SmByteSpan){rest->at, n};
    *rest = (SmByteSpan){rest->at + n, rest->size - n};
    return true;
}

bool sm_bytes_take_number(SmByteSpan *rest, size_t n_bytes, uint64_t *number) {
    SmByteSpan taken;
    *number = 0;
    if (!sm_bytes_take(rest, n_bytes, &taken))
        return false;
    memcpy(number, taken.at, n_bytes);
    return true;
}

bool sm_bytes_start_with(SmByteSpan bytes, const char *prefix) {
    return bytes.size >= strlen(prefix) && memcmp(bytes.at, prefix, strlen(prefix)) == 0;
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *data) {
    return strcmp(a, b);
}

GTree *sm_name_tree_new(GDestroyNotify free_value) {
    return g_tree_new_full(compare_names, NULL, g_free, free_value);
}

void sm_stored_add(SmStoredTensors *stored, const char *name, const SmStoredTensor *tensor) {
    g_tree_replace(stored->tensors, g_strdup(name), g_memdup2(tensor, sizeof *tensor));
}
