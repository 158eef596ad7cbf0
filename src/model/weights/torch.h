/* A state dictionary as torch.save writes it: a pickle of tensors that are views of storages. The
 * caller adds the file's path to the error. */
#pragma once
#include "model/weights/stored.h"

/* Since PyTorch 1.6: a zip archive of data.pkl and a file per storage. */
bool sm_torch_index_zip(SmByteSpan file, SmStoredTensors *stored, GError **error);

/* Before that: five pickles, then the storages end to end. */
bool sm_torch_index_legacy(SmByteSpan file, SmStoredTensors *stored, GError **error);
