/* A file from torch.save, legacy or zip. An input that starts with 'Z' is the pickle of a sound
 * archive, since no mutation within one would pass its checksum. */
#include "fuzz/tensors.h"
#include "model/weights/torch.h"

#include <archive.h>
#include <archive_entry.h>

enum { ZIP_OVERHEAD_BYTES = 2048 };

static void add_entry(struct archive *zip, const char *name, const void *bytes, size_t n_bytes) {
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)n_bytes);
    archive_write_header(zip, entry);
    archive_write_data(zip, bytes, n_bytes);
    archive_entry_free(entry);
}

static void fuzz_in_archive(const uint8_t *pickle, size_t n_bytes) {
    static const float storage[12] = {1, 2, 3};
    g_autofree char *file = g_malloc(n_bytes + ZIP_OVERHEAD_BYTES);
    size_t n_written;
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_zip_set_compression_store(zip);
    archive_write_set_bytes_per_block(zip, 0);
    archive_write_open_memory(zip, file, n_bytes + ZIP_OVERHEAD_BYTES, &n_written);
    add_entry(zip, "m/data.pkl", pickle, n_bytes);
    add_entry(zip, "m/data/0", storage, sizeof storage);
    add_entry(zip, "m/data/1", storage, sizeof storage);
    int status = archive_write_free(zip);
    g_assert(status == ARCHIVE_OK);
    fuzz_tensors(sm_torch_index_zip, (SmByteSpan){file, n_written});
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    SmByteSpan file = {(const char *)bytes, n_bytes};
    if (sm_bytes_start_with(file, "Z"))
        fuzz_in_archive(bytes + 1, n_bytes - 1);
    else
        fuzz_tensors(
            sm_bytes_start_with(file, "PK\3\4") ? sm_torch_index_zip : sm_torch_index_legacy, file);
    return 0;
}
