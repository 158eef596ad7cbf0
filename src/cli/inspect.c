#include "cli/command.h"
#include "data/shard_format.h"
#include "eval/inspection/inspection.h"
#include "fetch/model.h"
#include "run/checkpoint.h"

#include <stdio.h>

static const SmUsage usage = {
    .arguments = "PATH...",
    .summary =
        "Describes pairs, documents, a shard folder or a checkpoint. Several datasets share\n"
        "one table; a single one also gets histograms of its lengths.",
    .details = "Windows, and the best score that decoding could reach, need shards or --model.\n"
               "An example shows its answer in [[ ]] and its anaphor in {{ }}.\n\n"
               "Examples:\n"
               "  spanmix inspect vpe/train.json vpe/dev.json vpe/test.json\n"
               "  spanmix inspect vpe/test.json --train coref/train.json\n"
               "  spanmix inspect vpe/dev.json --model google-bert/bert-base-uncased",
    .min_arguments = 1,
    .max_arguments = G_MAXINT,
};

typedef struct {
    gboolean as_json;
    char *example, *model, *kind;
    char **training_paths;
    SmWindowing windowing;
    SmInspectionOptions options;
    SmTokenizer *tokenizer;
} Request;

static void clear_request(Request *request) {
    g_free(request->example);
    g_free(request->model);
    g_free(request->kind);
    g_strfreev(request->training_paths);
    sm_tokenizer_free(request->tokenizer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

/* Takes the JSON, which is NULL after a failure. */
static bool print(const Request *request, cJSON *owned, char *(*render)(const cJSON *)) {
    g_autoptr(cJSON) json = owned;
    if (!json)
        return false;
    g_autofree char *text = request->as_json ? sm_json_print(json, true) : render(json);
    printf("%s%s", text, request->as_json ? "\n" : "");
    return true;
}

static cJSON *report_on(const char *path, const Request *request, GError **error) {
    g_auto(SmStream) stream = {0};
    if (!sm_stream_open(&stream, path, request->tokenizer, &request->windowing, NULL, error))
        return NULL;
    if (request->example)
        return sm_inspect_example(stream, request->example, error);
    g_autoptr(cJSON) report = sm_inspect(stream, &request->options, error);
    for (char **other = request->training_paths; report && other && *other; other++) {
        g_auto(SmStream) training = {0};
        if (!sm_stream_open(&training, *other, NULL, &request->windowing, NULL, error) ||
            !sm_inspect_overlap(report, stream, training, error))
            return NULL;
    }
    return g_steal_pointer(&report);
}

static cJSON *report_on_all(char **paths, const Request *request, GError **error) {
    g_autoptr(cJSON) reports = cJSON_CreateArray();
    for (; *paths; paths++)
        if (!cJSON_AddItemToArray(reports, report_on(*paths, request, error)))
            return NULL;
    return g_steal_pointer(&reports);
}

static cJSON *describe_file(const char *path, GError **error) {
    g_autofree char *format = sm_h5_format_name(path, error);
    if (!format)
        return NULL;
    if (!g_str_has_prefix(format, SM_SHARD_FORMAT.name))
        return sm_checkpoint_describe(path, error);
    sm_bad_input(error, "%s: this is one file of a shard folder; name the folder", path);
    return NULL;
}

static bool prepare(Request *request, int n_paths, GError **error) {
    if (request->example && (n_paths > 1 || request->training_paths))
        return sm_bad_input(error, "--example takes one dataset, and no --train");
    if (request->options.max_answer < 1)
        return sm_bad_input(error, "--max-answer must be at least 1");
    if (!sm_windowing_check(&request->windowing, NULL, error) ||
        (request->kind && !(request->options.kind = sm_kind_find(request->kind, error))))
        return false;
    return !request->model ||
           (request->tokenizer = sm_named_model_tokenizer(request->model, false, error));
}

bool sm_command_inspect(int argc, char **argv, GError **error) {
    g_auto(Request) request = {.windowing = SM_DEFAULT_WINDOWING, .options = {.max_answer = 30}};
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &request.as_json, "print JSON", NULL},
        {"example", 0, 0, G_OPTION_ARG_FILENAME, &request.example,
         "show this question with its answers and windows, or the document with this title", "ID"},
        {"train", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.training_paths,
         "measure the text shared with this training set; may be repeated", "PATH"},
        {"model", 0, 0, G_OPTION_ARG_FILENAME, &request.model,
         "tokenize pairs as this Hugging Face folder or hub id does", "MODEL"},
        {"kind", 0, 0, G_OPTION_ARG_FILENAME, &request.kind,
         "decode and score as this kind, not as the pairs say", "KIND"},
        {"max-length", 0, 0, G_OPTION_ARG_INT, &request.windowing.max_length,
         "tokens in a window (default 384)", "N"},
        {"window-step", 0, 0, G_OPTION_ARG_INT, &request.windowing.window_step,
         "tokens from one window to the next (default 128)", "N"},
        {"max-question", 0, 0, G_OPTION_ARG_INT, &request.windowing.max_question,
         "tokens kept of a question (default 64)", "N"},
        {"max-answer", 0, 0, G_OPTION_ARG_INT, &request.options.max_answer,
         "tokens in a decoded answer (default 30)", "N"},
        {0},
    };
    if (!sm_command_parse(&usage, options, &argc, &argv, error) ||
        !prepare(&request, argc - 1, error))
        return false;
    for (int i = 1; i < argc; i++)
        if (g_str_has_suffix(argv[i], ".h5") && !g_file_test(argv[i], G_FILE_TEST_IS_DIR))
            return argc > 2 || request.example || request.training_paths
                       ? sm_bad_input(error, "%s: a checkpoint is inspected alone", argv[i])
                       : print(&request, describe_file(argv[i], error),
                               sm_inspection_render_fields);
    if (request.example || (request.as_json && argc == 2))
        return print(&request, report_on(argv[1], &request, error), sm_inspection_render_example);
    return print(&request, report_on_all(argv + 1, &request, error), sm_inspection_render);
}
