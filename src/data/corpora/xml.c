#include "data/corpora/xml.h"

#include "base/input.h"

#include <expat.h>
#include <string.h>

typedef struct {
    XML_Parser parser;
    const char *element_name;
    GPtrArray *elements;
    SmElement *open;
} Reading;

static void free_element(void *data) {
    SmElement *element = data;
    g_strfreev(element->attributes);
    g_string_free(element->text, TRUE);
    g_free(element);
}

static void start_element(void *data, const char *name, const char **attributes) {
    Reading *reading = data;
    if (strcmp(name, reading->element_name) != 0)
        return;
    reading->open = g_new(SmElement, 1);
    *reading->open = (SmElement){XML_GetCurrentLineNumber(reading->parser),
                                 g_strdupv((char **)attributes), g_string_new(NULL)};
    g_ptr_array_add(reading->elements, reading->open);
}

static void end_element(void *reading, G_GNUC_UNUSED const char *name) {
    ((Reading *)reading)->open = NULL;
}

static void add_text(void *data, const char *text, int n_bytes) {
    const Reading *reading = data;
    if (reading->open)
        g_string_append_len(reading->open->text, text, n_bytes);
}

GPtrArray *sm_xml_read(const char *path, const char *element_name, GError **error) {
    size_t n_bytes;
    g_autofree char *bytes = sm_read_bytes(path, &n_bytes, error);
    if (!bytes)
        return NULL;
    g_autoptr(GPtrArray) elements = g_ptr_array_new_with_free_func(free_element);
    XML_Parser parser = XML_ParserCreate(NULL);
    Reading reading = {parser, element_name, elements, NULL};
    XML_SetUserData(parser, &reading);
    XML_SetElementHandler(parser, start_element, end_element);
    XML_SetCharacterDataHandler(parser, add_text);
    bool ok = XML_Parse(parser, bytes, (int)n_bytes, true) == XML_STATUS_OK ||
              sm_bad_input(error, "%s:%lu: invalid XML: %s", path, XML_GetCurrentLineNumber(parser),
                           XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return ok ? g_steal_pointer(&elements) : NULL;
}

const char *sm_element_attribute(const SmElement *element, const char *name) {
    for (char **pair = element->attributes; *pair; pair += 2)
        if (strcmp(pair[0], name) == 0)
            return pair[1];
    return NULL;
}
