/* Converted documents, whose triggers become questions. So one set of annotations, in any format,
 * teaches both where an ellipsis is and what it stands for. */
#include "corpora/anaphora.h"
#include "text/annotation.h"

#include <string.h>

static guint add_mention(SmDocument *document, SmSpan span, int32_t entity) {
    SmMention mention = {.span = span, .head = SM_NO_SPAN, .core_end = span.end, .entity = entity};
    g_array_append_val(document->mentions, mention);
    return document->mentions->len - 1;
}

static bool ask_triggers(SmArticle *given, void *data, GError **error) {
    g_autoptr(SmArticle) labelled = given;
    SmConversion *conversion = data;
    if (!sm_kind_is_document(labelled->kind))
        return sm_bad_input(error, "%s: the file holds questions, not documents", conversion->path);
    if (!sm_conversion_wants(conversion, labelled->title, NULL))
        return true;
    g_autoptr(SmSource) labels = sm_source_new(labelled->title);
    g_autoptr(SmArticle) article = sm_article_new(labelled->title, conversion->kind);
    SmDocument *document = article->document = g_steal_pointer(&labelled->document);
    g_array_set_size(document->mentions, 0);
    for (guint i = 0; i < document->triggers->len; i++) {
        SmTrigger trigger = g_array_index(document->triggers, SmTrigger, i);
        if (strcmp(sm_layer_names[trigger.layer], conversion->kind->name) != 0)
            continue;
        if (!sm_span_is_present(trigger.antecedent)) {
            sm_article_drop(article, "the trigger's antecedent is not labelled");
            continue;
        }
        add_mention(document, trigger.antecedent, (int32_t)i);
        SmLink link = {add_mention(document, trigger.span, -1), (int32_t)i, NULL, true};
        g_array_append_val(labels->links, link);
    }
    return sm_anaphora_write(conversion, article, labels, error);
}

bool sm_read_documents(SmConversion *conversion, GError **error) {
    return sm_pairs_read(conversion->path, ask_triggers, conversion, error);
}
