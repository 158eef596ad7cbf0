/* Dependency trees in CoNLL-U, for generated ellipses. */
#include "corpora/conllu.h"
#include "corpora/ellipsis_generator.h"
#include "corpora/reader.h"

/* Whatever is asked about becomes a trigger in a document, so the look-alikes must go. */
static void remove_look_alikes(SmArticle *article) {
    for (guint p = article->paragraphs->len; p-- > 0;) {
        const SmParagraph *paragraph = article->paragraphs->pdata[p];
        if (((const SmQuestion *)paragraph->questions->pdata[0])->answers->len == 0)
            g_ptr_array_remove_index(article->paragraphs, p);
    }
}

static bool generate(SmConversion *conversion, const SmParsedText *text, const char *title,
                     const char *name, const SmKind *kind, GError **error) {
    g_autoptr(SmArticle) article = sm_article_new(title, kind);
    if (sm_parsed_find_tag(text, (SmSpan){0, (int32_t)text->tags->len}, SM_FINITE_TAGS " vb ") < 0)
        sm_article_drop(article, "no verb of the document has a Penn Treebank tag as its XPOS");
    else
        sm_ellipsis_generate(article, text, name, 1);
    if (conversion->documents)
        remove_look_alikes(article);
    return sm_conversion_write(conversion, article, error);
}

static bool convert_document(SmSource *source, void *data, GError **error) {
    SmConversion *conversion = data;
    if (!sm_conversion_wants(conversion, source->name, NULL))
        return true;
    sm_damage_merge(&conversion->damage, &source->damage);
    g_autofree char *name = sm_conversion_claim_name(conversion, source->name);
    g_auto(SmParsedText) text = sm_parsed_text_from_dependencies(source);
    if (!conversion->documents)
        return generate(conversion, &text, source->name, name, conversion->kind, error);
    return generate(conversion, &text, source->name, name, sm_kind_find("vpe", NULL), error) &&
           generate(conversion, &text, source->name, name, sm_kind_find("sluice", NULL), error);
}

bool sm_read_ud(SmConversion *conversion, GError **error) {
    return sm_conllu_read(conversion->path, convert_document, conversion, error);
}
