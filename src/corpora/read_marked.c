/* Plain text with its mentions in brackets, for any corpus that has no reader. docs/data.md
 * describes it:
 *
 *     # a document's name
 *     Maria bought [a bike|1].
 *     [The ^chain|<1] was rusty.
 */
#include "corpora/anaphora.h"
#include "corpora/files.h"
#include "corpora/layering.h"
#include "corpora/triggers.h"
#include "text/annotation.h"
#include "text/english.h"

#include <string.h>

enum { MAX_DEPTH = 32 };
#define SPECIAL "[]|^\\#?"

/* An anaphor's or a question's "<LABEL". */
typedef struct {
    size_t line;
    const char *label;
    int32_t entity; /* -1 for "no answer" */
} Reference;

/* One document. `labels` numbers its entities and holds its links and strings. */
typedef struct {
    SmSource *labels;
    GString *text;
    int32_t n_chars;
    GArray *cuts;       /* of int32_t: offsets that no word runs across */
    GArray *lines;      /* of int32_t: the offset of each */
    GArray *mentions;   /* of SmMention; a head holds only its start so far */
    GArray *references; /* of Reference: the anaphors' */
    GArray *answers;    /* of Reference: the questions' */
    GPtrArray *questions;
} Draft;

static Draft *draft_new(const char *name) {
    Draft *draft = g_new(Draft, 1);
    *draft = (Draft){.labels = sm_source_new(name),
                     .text = g_string_new(NULL),
                     .cuts = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                     .lines = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                     .mentions = g_array_new(FALSE, FALSE, sizeof(SmMention)),
                     .references = g_array_new(FALSE, FALSE, sizeof(Reference)),
                     .answers = g_array_new(FALSE, FALSE, sizeof(Reference)),
                     .questions = g_ptr_array_new_with_free_func(g_free)};
    return draft;
}

static void draft_free(Draft *draft) {
    sm_source_free(draft->labels);
    g_string_free(draft->text, TRUE);
    g_array_unref(draft->cuts);
    g_array_unref(draft->lines);
    g_array_unref(draft->mentions);
    g_array_unref(draft->references);
    g_array_unref(draft->answers);
    g_ptr_array_unref(draft->questions);
    g_free(draft);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, draft_free)

static Reference refer(Draft *draft, const char *label, size_t line) {
    return (Reference){line, sm_source_keep(draft->labels, label),
                       sm_source_entity(draft->labels, label)};
}

/* The labels between "|" and "]": ENTITY<ANTECEDENT,ANTECEDENT time, each part optional. */
static bool read_labels(Draft *draft, guint index, char *text, size_t line, GError **error) {
    SmMention *mention = &g_array_index(draft->mentions, SmMention, index);
    if ((mention->is_time = g_str_has_suffix(g_strchomp(text), " time")))
        *strrchr(text, ' ') = '\0';
    char *antecedents = text + strcspn(text, "<");
    g_auto(GStrv) labels = g_strsplit(antecedents + (*antecedents == '<'), ",", 0);
    if (*antecedents && !*labels)
        return sm_bad_input(error, "no label follows '<'");
    *antecedents = '\0';
    if (strpbrk(g_strstrip(text), " ,[|"))
        return sm_bad_input(error, "'%s' is not a label; a mention ends like |1], |<2] or |1<2,3]",
                            text);
    g_autofree char *own_label = g_strdup_printf(" %u", index);
    mention->entity = sm_source_entity(draft->labels, *text ? text : own_label);
    for (char **label = labels; *label; label++) {
        Reference reference = refer(draft, g_strstrip(*label), line);
        g_array_append_val(draft->references, reference);
        g_array_append_val(draft->labels->links, ((SmLink){index, reference.entity, NULL, false}));
    }
    return true;
}

static bool close_mention(Draft *draft, guint index, char *labels, size_t line, GError **error) {
    SmMention *mention = &g_array_index(draft->mentions, SmMention, index);
    int32_t start = mention->span.start;
    const char *text_end = draft->text->str + draft->text->len;
    g_auto(SmText) text = sm_text_index(g_utf8_offset_to_pointer(text_end, start - draft->n_chars));
    SmSpan words = sm_text_trim(&text, (SmSpan){0, text.n_chars});
    mention->span = (SmSpan){start + words.start, start + words.end};
    if (words.start == words.end)
        return sm_bad_input(error, "a mention holds no word");
    if (sm_count_words(text.bytes) > SM_MAX_MENTION_WORDS)
        return sm_bad_input(error, "a mention has more than the limit of %d words",
                            SM_MAX_MENTION_WORDS);
    if (mention->head.start >= mention->span.end)
        return sm_bad_input(error, "no word follows '^'");
    return read_labels(draft, index, labels, line, error);
}

static bool read_sentence(Draft *draft, const char *c, size_t line, GError **error) {
    guint open[MAX_DEPTH];
    int depth = 0;
    if (draft->n_chars > 0) {
        g_string_append_c(draft->text, ' ');
        draft->n_chars++;
    }
    g_array_append_val(draft->lines, draft->n_chars);
    for (; *c; c = g_utf8_next_char(c)) {
        const char *labels_end = *c == '|' && depth > 0 ? strchr(c, ']') : NULL;
        if (*c == '[' && depth == MAX_DEPTH)
            return sm_bad_input(error, "mentions nest more than %d deep", MAX_DEPTH);
        if (*c == ']' || (*c == '|' && depth > 0 && !labels_end))
            return sm_bad_input(error, "a mention reads [words|labels]; for a bracket in the text, "
                                       "write \\[ or \\]");
        if (*c == '[') {
            open[depth++] = draft->mentions->len;
            SmMention mention = {.span = {draft->n_chars, -1}, .head = SM_NO_SPAN};
            g_array_append_val(draft->mentions, mention);
        } else if (*c == '^' && depth > 0) {
            g_array_index(draft->mentions, SmMention, open[depth - 1]).head.start = draft->n_chars;
        } else if (labels_end) {
            g_autofree char *labels = g_strndup(c + 1, (size_t)(labels_end - c - 1));
            if (!close_mention(draft, open[--depth], labels, line, error))
                return false;
            c = labels_end;
        } else {
            c += *c == '\\' && c[1] && strchr(SPECIAL, c[1]);
            g_string_append_unichar(draft->text, g_utf8_get_char(c));
            draft->n_chars++;
            continue;
        }
        g_array_append_val(draft->cuts, draft->n_chars);
    }
    return depth == 0 || sm_bad_input(error, "a mention opens on this line but does not close");
}

/* "? QUESTION <LABEL", or "<-" for "no answer". */
static bool read_question(Draft *draft, char *text, size_t line, GError **error) {
    char *label = strrchr(text, '<');
    if (!label)
        return sm_bad_input(error, "a question ends with its answer's label, as in <1, or with <-");
    *label++ = '\0';
    Reference answer = refer(draft, g_strstrip(label), line);
    answer.entity = strcmp(label, "-") == 0 ? -1 : answer.entity;
    g_array_append_val(draft->answers, answer);
    g_ptr_array_add(draft->questions, g_strdup(g_strstrip(text)));
    return true;
}

static void add_words(SmDocument *document, const Draft *draft, const SmText *text) {
    int32_t start = 0;
    for (guint i = 0; i <= draft->cuts->len; i++) {
        int32_t end = i < draft->cuts->len ? g_array_index(draft->cuts, int32_t, i) : text->n_chars;
        g_autoptr(GArray) words = sm_english_words(text, (SmSpan){start, end});
        g_array_append_vals(document->words, words->data, words->len);
        start = end;
    }
    guint line = 0;
    for (int32_t i = 0; i < (int32_t)document->words->len; i++) {
        guint n_begun = line;
        while (line < draft->lines->len && g_array_index(draft->lines, int32_t, line) <=
                                               g_array_index(document->words, SmSpan, i).start)
            line++;
        if (line > n_begun)
            g_array_append_val(document->sentences, i);
    }
}

static void add_mentions(SmDocument *document, const Draft *draft, const SmText *text) {
    for (guint i = 0; i < draft->mentions->len; i++) {
        SmMention mention = g_array_index(draft->mentions, SmMention, i);
        if (sm_span_is_present(mention.head)) {
            g_autoptr(GArray) words =
                sm_english_words(text, (SmSpan){mention.head.start, mention.span.end});
            mention.head = g_array_index(words, SmSpan, 0);
        } else {
            mention.head = sm_english_head(text, mention.span);
        }
        g_autofree char *head = sm_text_slice(text, mention.head);
        mention.is_time |= sm_english_is_time_noun(head);
        mention.core_end = mention.head.end;
        g_array_append_val(document->mentions, mention);
    }
}

/* By entity, the spans of its mentions. */
static GPtrArray *list_spans(const Draft *draft) {
    GPtrArray *spans = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    while (spans->len < g_hash_table_size(draft->labels->entities))
        g_ptr_array_add(spans, g_array_new(FALSE, FALSE, sizeof(SmSpan)));
    for (guint i = 0; i < draft->mentions->len; i++) {
        const SmMention *mention = &g_array_index(draft->mentions, SmMention, i);
        g_array_append_vals(spans->pdata[mention->entity], &mention->span, 1);
    }
    return spans;
}

static bool check_references(const GArray *references, const GPtrArray *spans, const char *path,
                             GError **error) {
    for (guint i = 0; i < references->len; i++) {
        Reference reference = g_array_index(references, Reference, i);
        if (reference.entity >= 0 && ((GArray *)spans->pdata[reference.entity])->len == 0)
            return sm_bad_input(error, "%s:%zu: no mention in this document has the label '%s'",
                                path, reference.line, reference.label);
    }
    return true;
}

static bool add_questions(SmArticle *article, const Draft *draft, const SmText *text,
                          const GPtrArray *spans, GError **error) {
    SmQuota quota = sm_quota_for((size_t)text->n_chars);
    SmParagraph *paragraph = NULL;
    for (guint i = 0; i < draft->questions->len; i++) {
        paragraph = paragraph ? paragraph : sm_article_add_paragraph(article, text->bytes);
        g_autofree char *id = g_strdup_printf("%s:%u", article->title, i + 1);
        SmQuestion *question = sm_paragraph_add_question(paragraph, id, draft->questions->pdata[i]);
        int32_t entity = g_array_index(draft->answers, Reference, i).entity;
        question->is_impossible = entity < 0;
        const GArray *answers = entity < 0 ? NULL : spans->pdata[entity];
        for (guint a = 0; answers && a < answers->len; a++) {
            SmSpan span = g_array_index(answers, SmSpan, a);
            g_autofree char *wording = sm_text_slice(text, span);
            sm_answers_add(question->answers, wording, span);
            sm_quota_spend(&quota, span.end - span.start);
        }
        if (!sm_quota_spend(&quota, (int64_t)strlen(id)))
            break;
    }
    return sm_quota_check(&quota, article->title, error);
}

/* Questions are asked about every "<", so a file of several kinds deserves a word. */
static void note_other_kinds(SmConversion *conversion, const SmDocument *document,
                             const SmText *text, const GArray *links) {
    for (guint i = 0; i < links->len; i++) {
        guint anaphor = g_array_index(links, SmLink, i).anaphor;
        SmSpan phrase = g_array_index(document->mentions, SmMention, anaphor).span;
        SmLayer layer = sm_phrase_is_trigger(document, text, phrase)
                            ? sm_phrase_trigger(document, text, phrase).layer
                            : SM_LAYER_BRIDGING;
        if (strcmp(sm_layer_names[layer], conversion->kind->name) != 0)
            sm_conversion_note(conversion, "link(s) that look like another kind; --kind document "
                                           "tells the kinds apart");
    }
}

static bool write_draft(SmConversion *conversion, const Draft *draft, GError **error) {
    g_autoptr(GPtrArray) spans = list_spans(draft);
    const char *name = draft->labels->name;
    if (!check_references(draft->references, spans, conversion->path, error) ||
        !check_references(draft->answers, spans, conversion->path, error))
        return false;
    if (draft->lines->len + draft->questions->len == 0)
        return true;
    bool is_wanted = sm_conversion_wants(conversion, name, NULL);
    if (!is_wanted && !conversion->documents)
        return true;
    g_auto(SmText) text = sm_text_index(draft->text->str);
    g_autoptr(SmArticle) article = sm_article_new(name, conversion->kind);
    if (conversion->kind->asking == SM_ASK_GIVEN)
        return (add_questions(article, draft, &text, spans, error) &&
                sm_conversion_write(conversion, article, error)) ||
               sm_fail_at(error, "%s: ", conversion->path);
    SmDocument *document = sm_article_add_document(article, text.bytes);
    add_words(document, draft, &text);
    add_mentions(document, draft, &text);
    for (guint i = 0; conversion->documents && i < draft->labels->links->len; i++) {
        SmLink *link = &g_array_index(draft->labels->links, SmLink, i);
        link->is_ellipsis = sm_phrase_is_trigger(
            document, &text, g_array_index(document->mentions, SmMention, link->anaphor).span);
    }
    if (!conversion->documents && conversion->kind->scoring != SM_SCORE_COREF)
        note_other_kinds(conversion, document, &text, draft->labels->links);
    if (is_wanted)
        return sm_anaphora_write(conversion, article, draft->labels, error);
    sm_layering_apply(article, draft->labels);
    sm_document_set_survey(conversion->documents, document);
    return true;
}

bool sm_read_marked(SmConversion *conversion, GError **error) {
    g_autoptr(SmLines) lines = sm_lines_open(conversion->path, error);
    if (!lines)
        return false;
    g_autofree char *stem = sm_file_stem(conversion->path);
    g_autoptr(Draft) draft = draft_new(stem);
    size_t n_headings = 0;
    sm_lines_keep(lines, "a document");
    for (char *line; (line = sm_lines_next(lines));) {
        if (*g_strstrip(line) == '#') {
            if (!write_draft(conversion, draft, error))
                return false;
            g_autofree char *numbered = g_strdup_printf("%s-%zu", stem, ++n_headings);
            sm_lines_keep(lines, "a document");
            draft_free(draft);
            draft = draft_new(*g_strstrip(line + 1) ? line + 1 : numbered);
        } else if (*line &&
                   !(*line == '?' ? read_question(draft, line + 1, sm_lines_number(lines), error)
                                  : read_sentence(draft, line, sm_lines_number(lines), error))) {
            return sm_lines_blame(lines, error);
        }
    }
    return sm_lines_finish(lines, error) && write_draft(conversion, draft, error);
}
