/* Stands in for libFuzzer's main: gives the target each file that is named. */
#include "fuzz/fuzz.h"

int main(int argc, char **argv) {
    if (argc < 2) {
        g_printerr("usage: %s FILE...\n", argv[0]);
        return 2;
    }
    for (int i = 1; i < argc; i++) {
        g_autofree char *text = NULL;
        size_t n_bytes;
        if (!g_file_get_contents(argv[i], &text, &n_bytes, NULL))
            g_error("cannot read %s", argv[i]);
        g_printerr("%s\n", argv[i]);
        g_autofree uint8_t *bytes = g_memdup2(text, n_bytes); /* no NUL follows, as in libFuzzer */
        LLVMFuzzerTestOneInput(bytes ? bytes : (const uint8_t *)"", n_bytes);
    }
    return 0;
}
