#include "data/pairs.h"

#include "base/log.h"
#include "base/output.h"
#include "base/paths.h"
#include "data/id_set.h"

static SmArticle *read_article(const cJSON *json, SmIdSet *ids, GError **error) {
    g_autoptr(SmArticle) article = sm_article_from_json(json, error);
    return article && sm_id_set_add(ids, article, error) ? g_steal_pointer(&article) : NULL;
}

static bool read_lines(const char *path, SmIdSet *ids, SmArticleSink sink, void *data,
                       GError **error) {
    g_autoptr(SmLines) lines = sm_json_lines_open(path, error);
    while (lines) {
        g_autoptr(cJSON) json = sm_json_lines_next(lines);
        if (!json)
            return sm_lines_finish(lines, error);
        if (!sm_pairs_check_format(json, error))
            return sm_lines_blame(lines, error);
        if (sm_json_get(json, "context") || sm_json_get(json, "header"))
            return sm_lines_fail(lines, error,
                                 "not an article; for Hugging Face or MRQA lines, run "
                                 "`spanmix convert jsonl` or `spanmix convert mrqa` first");
        SmArticle *article = read_article(json, ids, error);
        if (!article)
            return sm_lines_blame(lines, error);
        if (!sink(article, data, error))
            return false;
    }
    return false;
}

static bool read_whole(const char *path, SmIdSet *ids, SmArticleSink sink, void *data,
                       GError **error) {
    g_autoptr(cJSON) json = sm_json_read(path, error);
    if (!json)
        return false;
    if (!sm_pairs_check_format(json, error) || !sm_json_array(json, "data", error))
        return sm_fail_at(error, "%s: ", path);
    g_autoptr(cJSON) articles = cJSON_DetachItemFromObjectCaseSensitive(json, "data");
    if (sm_json_get(json, "data"))
        return sm_bad_input(error, "%s: \"data\" is given twice", path);
    for (size_t number = 1; articles->child; number++) {
        g_autoptr(cJSON) item = cJSON_DetachItemViaPointer(articles, articles->child);
        SmArticle *article =
            sm_json_check_unique_keys(item, error) ? read_article(item, ids, error) : NULL;
        if (!article)
            return sm_fail_at(error, "%s: article %zu: ", path, number);
        if (!sink(article, data, error))
            return false;
    }
    return true;
}

bool sm_pairs_read(const char *path, SmArticleSink sink, void *data, GError **error) {
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return sm_bad_input(error, "%s: a folder, where a pairs file is needed", path);
    g_autoptr(SmIdSet) ids = sm_id_set_new();
    return (sm_path_is_json_lines(path) ? read_lines : read_whole)(path, ids, sink, data, error);
}

static bool collect(SmArticle *article, void *articles, G_GNUC_UNUSED GError **error) {
    g_ptr_array_add(articles, article);
    return true;
}

GPtrArray *sm_pairs_load(const char *path, GError **error) {
    g_autoptr(GPtrArray) articles = g_ptr_array_new_with_free_func((GDestroyNotify)sm_article_free);
    return sm_pairs_read(path, collect, articles, error) ? g_steal_pointer(&articles) : NULL;
}

struct SmPairsWriter {
    SmOutput *output;
    char *path;
    GError *fault;
    bool is_json_lines, has_articles, has_impossible;
};

SmPairsWriter *sm_pairs_writer_new(const char *path, GError **error) {
    if (!sm_path_check_unpacked(path, error))
        return NULL;
    SmOutput *output = sm_output_file(path, error);
    if (!output)
        return NULL;
    SmPairsWriter *writer = g_new(SmPairsWriter, 1);
    *writer = (SmPairsWriter){
        .output = output, .path = g_strdup(path), .is_json_lines = sm_path_is_json_lines(path)};
    if (!writer->is_json_lines)
        fprintf(sm_output_stream(output), "{\"spanmix_format\":%d,\"data\":[", SM_PAIRS_FORMAT);
    return writer;
}

static bool has_impossible(const SmArticle *article) {
    for (guint p = 0; p < article->paragraphs->len; p++) {
        const SmParagraph *paragraph = article->paragraphs->pdata[p];
        for (guint q = 0; q < paragraph->questions->len; q++)
            if (((const SmQuestion *)paragraph->questions->pdata[q])->is_impossible)
                return true;
    }
    return false;
}

void sm_pairs_writer_add(SmPairsWriter *writer, const SmArticle *article) {
    g_autofree char *text = writer->fault ? NULL : sm_article_print(article, &writer->fault);
    if (!text)
        return;
    FILE *stream = sm_output_stream(writer->output);
    if (writer->is_json_lines)
        fprintf(stream, "%s\n", text);
    else
        fprintf(stream, "%s\n%s", writer->has_articles ? "," : "", text);
    writer->has_articles = true;
    writer->has_impossible |= has_impossible(article);
}

bool sm_pairs_writer_commit(SmPairsWriter *writer, GError **error) {
    if (writer->fault) {
        g_propagate_error(error, g_error_copy(writer->fault));
        return sm_fail_at(error, "%s: ", writer->path);
    }
    FILE *stream = sm_output_stream(writer->output);
    if (!writer->is_json_lines) {
        fprintf(stream, "\n],\"version\":\"%s\"}\n", writer->has_impossible ? "v2.0" : "1.1");
        if (ftello(stream) > (off_t)SM_MAX_TEXT_BYTES)
            sm_warn("these pairs pass 1 GiB, which spanmix reads only from a file named .jsonl");
    }
    return sm_output_commit(writer->output, error);
}

void sm_pairs_writer_free(SmPairsWriter *writer) {
    if (!writer)
        return;
    sm_output_free(writer->output);
    g_clear_error(&writer->fault);
    g_free(writer->path);
    g_free(writer);
}
