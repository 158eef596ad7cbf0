#include "model/weights/bytes.h"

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
