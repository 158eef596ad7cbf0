/* A safetensors file. An input that starts with '{' is a header, a NUL and the data; it gets its
 * length put before it, which mutations would rarely keep right. */
#include "fuzz/json_mutator.h"
#include "fuzz/tensors.h"
#include "model/weights/safetensors.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    SmByteSpan file = {(const char *)bytes, n_bytes};
    g_autofree char *framed = NULL;
    const uint8_t *end = sm_bytes_start_with(file, "{") ? memchr(bytes, 0, n_bytes) : NULL;
    if (end) {
        uint64_t length = (uint64_t)(end - bytes);
        size_t n_data = n_bytes - length - 1;
        file.size = sizeof length + length + n_data;
        file.at = framed = g_malloc(file.size);
        memcpy(mempcpy(mempcpy(framed, &length, sizeof length), bytes, length), end + 1, n_data);
    }
    if (sm_safetensors_recognize(file))
        fuzz_tensors(sm_safetensors_index, file);
    return 0;
}
