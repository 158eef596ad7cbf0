/* The formats that resolved documents are written in. docs/predicting.md describes them. */
#pragma once
#include "render/resolution.h"

#define SM_COREFUD_HEADER "# global.Entity = eid-etype-head-other"

/* One output. Declare it with g_auto(SmRendering), and give it `out`; the rest starts as zeros. */
typedef struct {
    GString *out; /* formats append to it, and the caller may empty it between calls */
    bool has_colours;

    size_t n_documents; /* before the present one */
    size_t n_sentences, n_entities;
    GHashTable *names;
} SmRendering;

void sm_rendering_clear(SmRendering *rendering);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SmRendering, sm_rendering_clear)

typedef struct {
    const char *name;
    const char *ending; /* of a file's name that chooses it, or NULL */
    void (*add)(SmRendering *rendering, const SmResolution *resolution);
    void (*begin)(SmRendering *rendering), (*end)(SmRendering *rendering); /* may be NULL */
    bool is_by_document; /* `add` gives a whole file */
} SmFormat;

const SmFormat *sm_format_find(const char *name, GError **error);

/* The one that the path's ending chooses, or NULL. */
const SmFormat *sm_format_of_path(const char *path);

void sm_rendering_add(SmRendering *rendering, const SmFormat *format,
                      const SmResolution *resolution);

/* The text with its pronouns replaced and its ellipses filled. The caller frees it. */
char *sm_rewrite(const SmResolution *resolution);

/* Appends text for a screen: control characters other than line breaks and tabs, and those that
 * reverse the text after them, become U+FFFD. A line break is always one LF. */
void sm_append_harmless(GString *out, const char *text, size_t n_bytes);

/* The name, with "-2" and so on after it if the table, which is made if it is NULL, has seen it in
 * any case. The caller frees it. */
char *sm_names_claim(GHashTable **names, const char *name);

/* The formats' own functions. */
void sm_render_json_line(SmRendering *rendering, const SmResolution *resolution);
void sm_render_conllu(SmRendering *rendering, const SmResolution *resolution);
void sm_render_brat(SmRendering *rendering, const SmResolution *resolution);
void sm_render_view(SmRendering *rendering, const SmResolution *resolution);
void sm_render_html(SmRendering *rendering, const SmResolution *resolution);
void sm_render_html_begin(SmRendering *rendering);
void sm_render_html_end(SmRendering *rendering);

/* What brat needs beside a folder's documents. */
extern const char sm_brat_annotation_conf[], sm_brat_visual_conf[];

/* A span's text on one line, shortened in the middle if it is long. The caller frees it. */
char *sm_render_excerpt(const SmResolution *resolution, SmSpan span);
