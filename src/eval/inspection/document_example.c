/* One document with its labels spelled out, as JSON and as text. */
#include "base/json_edit.h"
#include "base/table.h"
#include "eval/inspection/inspection.h"

#include <string.h>

static cJSON *add_label(cJSON *list, const char *key, const SmText *text, SmSpan span) {
    cJSON *json = sm_json_append_object(list);
    cJSON_AddItemToObject(json, key, sm_inspection_span(text, span));
    return json;
}

static void add_entities(cJSON *example, const SmDocument *document, const SmText *text) {
    cJSON *entities = cJSON_AddArrayToObject(example, "entities");
    g_autoptr(GHashTable) lists = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < document->mentions->len; i++) {
        const SmMention *mention = &g_array_index(document->mentions, SmMention, i);
        cJSON *list = g_hash_table_lookup(lists, GINT_TO_POINTER(mention->entity));
        if (!list) {
            cJSON_AddItemToArray(entities, list = cJSON_CreateArray());
            g_hash_table_insert(lists, GINT_TO_POINTER(mention->entity), list);
        }
        cJSON_AddItemToArray(list, sm_inspection_span(text, mention->span));
    }
}

cJSON *sm_inspect_document(const SmArticle *article) {
    const SmDocument *document = article->document;
    g_auto(SmText) text = sm_text_index(document->text);
    cJSON *example = cJSON_CreateObject();
    cJSON_AddStringToObject(example, "title", article->title);
    cJSON_AddStringToObject(example, "kind", article->kind->name);
    cJSON_AddItemToObject(example, "layers", sm_layers_to_json(document->layers));
    cJSON_AddStringToObject(example, "text", document->text);
    add_entities(example, document, &text);
    cJSON *links = cJSON_AddArrayToObject(example, "links");
    for (guint i = 0; i < document->bridges->len; i++) {
        const SmBridge *bridge = &g_array_index(document->bridges, SmBridge, i);
        cJSON *json = add_label(links, "anaphor", &text, bridge->anaphor);
        cJSON_AddItemToObject(json, "antecedent", sm_inspection_span(&text, bridge->antecedent));
        cJSON_AddStringToObject(json, "kind", sm_layer_names[SM_LAYER_BRIDGING]);
    }
    for (guint i = 0; i < document->triggers->len; i++) {
        const SmTrigger *trigger = &g_array_index(document->triggers, SmTrigger, i);
        cJSON *json = add_label(links, "anaphor", &text, trigger->span);
        if (sm_span_is_present(trigger->antecedent))
            cJSON_AddItemToObject(json, "antecedent",
                                  sm_inspection_span(&text, trigger->antecedent));
        cJSON_AddStringToObject(json, "kind", sm_layer_names[trigger->layer]);
    }
    cJSON_AddNumberToObject(example, "doubts", document->doubts->len);
    cJSON *doubted = cJSON_AddArrayToObject(example, "doubted");
    for (guint i = 0; i < document->doubts->len; i++) {
        const SmDoubt *doubt = &g_array_index(document->doubts, SmDoubt, i);
        cJSON_AddItemToObject(add_label(doubted, "span", &text, doubt->span), "layers",
                              sm_layers_to_json(doubt->layers));
    }
    return example;
}

static void append_span(GString *line, const char *separator, const cJSON *span) {
    if (span)
        g_string_append_printf(line, "%s%s (%d)", line->len ? separator : "",
                               sm_json_get(span, "text")->valuestring,
                               sm_json_get(span, "start")->valueint);
}

static void append_layers(GString *line, const cJSON *owner) {
    const cJSON *layer;
    cJSON_ArrayForEach (layer, sm_json_get(owner, "layers"))
        g_string_append_printf(line, "%s%s", layer->valuestring, layer->next ? "," : "");
}

static void add_line(SmTable *table, const char *label, const char *text) {
    sm_table_labelled_row(table, label);
    sm_table_text(table, text);
}

char *sm_inspection_render_document(const cJSON *example) {
    g_autoptr(SmTable) table = sm_table_new();
    g_autoptr(GString) line = g_string_new(NULL);
    const cJSON *item, *mention;
    add_line(table, "title", sm_json_get(example, "title")->valuestring);
    append_layers(line, example);
    add_line(table, "layers", line->str);
    add_line(table, "text", sm_json_get(example, "text")->valuestring);
    cJSON_ArrayForEach (item, sm_json_get(example, "entities")) {
        g_string_truncate(line, 0);
        cJSON_ArrayForEach (mention, item)
            append_span(line, " = ", mention);
        add_line(table, item->child->next ? "chain" : "singleton", line->str);
    }
    cJSON_ArrayForEach (item, sm_json_get(example, "links")) {
        g_string_truncate(line, 0);
        append_span(line, "", sm_json_get(item, "anaphor"));
        append_span(line, " -> ", sm_json_get(item, "antecedent"));
        add_line(table, sm_json_get(item, "kind")->valuestring, line->str);
    }
    g_string_printf(line, "%d", sm_json_get(example, "doubts")->valueint);
    add_line(table, "doubts", line->str);
    cJSON_ArrayForEach (item, sm_json_get(example, "doubted")) {
        g_string_truncate(line, 0);
        append_span(line, "", sm_json_get(item, "span"));
        append_layers(g_string_append(line, " may lack a label of "), item);
        add_line(table, "doubt", line->str);
    }
    return sm_table_render(table, SM_TABLE_TEXT);
}
