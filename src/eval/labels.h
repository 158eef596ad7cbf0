/* A user's file of labels for questions, with tabs or commas between its fields.
 */
#pragma once
#include "base/error.h"

/* Declare it with g_auto(SmLabels) and {0}. */
typedef struct {
    GHashTable *rows; /* by id; a header has the empty one */
    guint n_fields;   /* of the longest row, with its id */
} SmLabels;

bool sm_labels_read(const char *path, SmLabels *labels, GError **error);
void sm_labels_clear(SmLabels *labels);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SmLabels, sm_labels_clear)

/* "" if there is no such field. Column 0 is the id. */
const char *sm_labels_field(const SmLabels *labels, const char *id, guint column);
