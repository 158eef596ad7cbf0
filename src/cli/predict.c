#include "base/input.h"
#include "base/log.h"
#include "base/output.h"
#include "base/paths.h"
#include "cli/command.h"
#include "cli/predict_text.h"
#include "cli/signals.h"
#include "data/pairs.h"
#include "eval/baselines/baselines.h"
#include "eval/document_files.h"
#include "fetch/hub.h"
#include "fetch/model.h"
#include "infer/decoder.h"
#include "infer/narrowing.h"
#include "resources/placement.h"
#include "text/marked_text.h"
#include "train/annotate.h"
#include "train/predictor.h"

static const SmUsage usage = {
    .arguments = "PAIRS.json --model MODEL -o PREDICTIONS.json[l]",
    .summary =
        "Answers the questions of a pairs file or shard folder, or resolves the expressions\n"
        "between <ref> and </ref> in your own text. A file of documents gets the document head's\n"
        "annotation. Runs alone or under mpirun.",
    .details =
        "Predictions named .jsonl hold each question's best spans with offsets and scores, which\n"
        "coreference needs; any others are SQuAD's {\"id\": \"answer\"}. Lengths count tokens,\n"
        "and default to those that the model was trained with, or else to the values shown.\n"
        "Baselines: trivial (the best for the kind), overlap, previous-sentence, previous-clause,\n"
        "previous-predicate, nearest-mention, first-mention, same-string, and gold (the "
        "ceiling).\n"
        "Documents take trivial and the three rules for mentions.\n\n"
        "Examples:\n"
        "  spanmix predict vpe/test.json --baseline trivial -o baseline.jsonl\n"
        "  spanmix predict --model run/model --kind vpe --text 'Al left, so Bo <ref>did</ref>.'\n"
        "  mpirun -n 2 spanmix predict vpe/test.json --model run/model -o predictions.jsonl",
    .min_arguments = 0,
    .max_arguments = 1,
};

enum { UNSET = G_MININT };

static const char *const length_options[SM_N_MODEL_LENGTHS] = {"--max-length", "--window-step",
                                                               "--max-question", "--max-answer"};

typedef struct {
    const char *pairs;
    char *model, *head, *baseline, *output, *kind_name, *text, *text_file, *question,
        *precision_name, *context;
    int precision;
    int lengths[SM_N_MODEL_LENGTHS], n_best, threads;
    SmPeers *peers;
    SmMonitor monitor;
    const SmKind *kind;
    SmArticle *article; /* made from the text */
    char *scratch;      /* a temporary folder */
} Request;

static void clear_request(Request *request) {
    if (request->scratch)
        sm_remove_tree(request->scratch);
    char *strings[] = {request->model,          request->head,      request->baseline,
                       request->output,         request->kind_name, request->text,
                       request->text_file,      request->question,  request->scratch,
                       request->precision_name, request->context};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    sm_article_free(request->article);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

static bool should_stop(void *peers) {
    return ((SmPeers *)peers)->heartbeat(peers);
}

static bool write_predictions(const SmPredictions *predictions, const char *path, GError **error) {
    if (!sm_predictions_write(predictions, path, error))
        return false;
    sm_log("%s: %u predictions", path, predictions->list->len);
    return true;
}

/* Sets *narrowing, and replaces *dataset, if the model reads less than some of the contexts. */
static bool narrow_pairs(const Request *request, const SmModelFolder *folder, SmDataset **dataset,
                         SmNarrowing **narrowing, GError **error) {
    SmContextRule rule;
    if (!sm_prediction_context(folder, request->kind ? request->kind : sm_dataset_kind(*dataset),
                               request->head, request->context, &rule, error))
        return false;
    g_autofree char *name = sm_context_rule_print(&rule);
    g_autoptr(SmNarrowing) own = sm_narrowing_new();
    for (size_t i = 0; name && i < sm_dataset_n_articles(*dataset); i++) {
        g_autoptr(SmArticle) article = sm_dataset_read_article(*dataset, i, error);
        if (!article || !sm_monitor_check(&request->monitor, error))
            return false;
        sm_narrowing_add(own, article, &rule);
    }
    if (sm_narrowing_count(own) == 0)
        return true;
    sm_log("cutting the contexts of %zu question(s) to %s%s", sm_narrowing_count(own), name,
           request->context ? "" : ", as in training; --context document keeps them whole");
    g_autofree char *path = g_build_filename(request->scratch, "narrow.jsonl", NULL);
    g_autofree char *shards = g_build_filename(request->scratch, "narrow", NULL);
    SmWindowing windowing = *sm_dataset_windowing(*dataset);
    g_clear_pointer(dataset, sm_dataset_free);
    *narrowing = g_steal_pointer(&own);
    return sm_pairs_write(sm_narrowing_articles(*narrowing), path, error) &&
           (*dataset = sm_dataset_open(path, shards, folder->tokenizer, &windowing,
                                       &request->monitor, error));
}

static bool answer_pairs(Request *request, GError **error) {
    g_autoptr(SmModelFolder) folder = sm_named_model_open(request->model, &request->monitor, error);
    SmPredictorOptions options = {.threads = request->threads,
                                  .precision = (SmPrecision)request->precision,
                                  .peers = request->peers,
                                  .monitor = &request->monitor};
    if (!folder || !sm_prediction_lengths(folder, request->lengths, &options.settings, error) ||
        !sm_model_folder_check_spared(folder->path, request->output, error))
        return false;
    g_autoptr(SmPredictor) predictor = sm_predictor_new(folder, &options, error);
    if (!predictor)
        return false;
    sm_signals_catch(); /* so that an interrupted run removes its temporary folder */
    if (!(request->scratch = g_dir_make_tmp("spanmix-predict-XXXXXX", error)))
        return false;
    g_autofree char *shards = g_build_filename(request->scratch, "shards", NULL);
    g_autoptr(SmDataset) dataset =
        sm_dataset_open(request->pairs, shards, folder->tokenizer, &options.settings.windowing,
                        &request->monitor, error);
    if (!dataset)
        return false;
    SmAnnotation annotation;
    if (sm_kind_is_document(request->kind ? request->kind : sm_dataset_kind(dataset)))
        return sm_annotation_of_head(folder, request->head, &annotation, error) &&
               sm_predictor_annotate(predictor, dataset, annotation, request->output, error);
    int32_t head = sm_prediction_head(folder, request->head, error);
    g_autoptr(SmNarrowing) narrowing = NULL;
    if (head < 0 || !narrow_pairs(request, folder, &dataset, &narrowing, error))
        return false;
    SmEvaluationOptions decoding = {.kind = request->kind,
                                    .max_answer = options.settings.max_answer};
    g_autoptr(SmEvaluation) evaluation =
        sm_evaluation_new(dataset, &decoding, &request->monitor, error);
    if (!evaluation)
        return sm_fail_at(error, "%s: ", request->pairs);
    if (!sm_predictor_evaluate(predictor, dataset, head, evaluation, error))
        return false;
    const SmPredictions *found = sm_evaluation_predictions(evaluation);
    g_autoptr(SmPredictions) restored = narrowing ? sm_narrowing_restore(narrowing, found) : NULL;
    return write_predictions(restored ? restored : found, request->output, error);
}

/* Rank 0 does all the work, and the library sends no heartbeats. */
static bool answer_text(Request *request, GError **error) {
    request->peers->set_timeout(request->peers, INT_MAX);
    g_autofree char *folder = sm_model_resolve(request->model, &request->monitor, error);
    if (!folder || !sm_model_folder_check_spared(folder, request->output, error))
        return false;
    const int *lengths = request->lengths;
    SmPlace place = sm_own_place(request->threads);
    SmTextRequest asked = {.folder = folder,
                           .precision = request->precision_name,
                           .options = {.size = sizeof asked.options,
                                       .head = request->head,
                                       .context = request->context,
                                       .max_length = lengths[SM_LENGTH_MAX_LENGTH],
                                       .window_step = lengths[SM_LENGTH_WINDOW_STEP],
                                       .max_question = lengths[SM_LENGTH_MAX_QUESTION],
                                       .max_answer = lengths[SM_LENGTH_MAX_ANSWER]},
                           .n_threads = sm_place_threads(&place, &place, 1),
                           .n_best = (size_t)request->n_best};
    g_autoptr(SmPredictions) predictions = sm_predict_text(&asked, request->article, error);
    return predictions &&
           (!request->output || write_predictions(predictions, request->output, error));
}

static bool annotate_by_rule(const Request *request, const GPtrArray *gold, GError **error) {
    g_autoptr(GPtrArray) predicted = sm_baseline_predict_documents(request->baseline, gold, error);
    if (!predicted || !sm_pairs_write(predicted, request->output, error))
        return false;
    sm_log("%s: %u documents", request->output, predicted->len);
    if (sm_documents_layers(gold) & SM_MENTION_LAYERS)
        sm_log(SM_BASELINE_CAVEAT);
    return true;
}

static bool run_baseline(const Request *request, GError **error) {
    g_autoptr(GPtrArray) articles = sm_pairs_load(request->pairs, error);
    if (!articles)
        return false;
    if (sm_articles_are_documents(articles) &&
        (!request->kind || sm_kind_is_document(request->kind)))
        return annotate_by_rule(request, articles, error);
    g_autoptr(SmGold) gold = sm_gold_new(articles, request->kind, error);
    if (!gold)
        return sm_fail_at(error, "%s: ", request->pairs);
    g_autoptr(SmPredictions) predictions = sm_baseline_predict(request->baseline, gold, error);
    if (!predictions)
        return sm_fail_at(error, "%s: ", request->pairs);
    return write_predictions(predictions, request->output, error);
}

static bool read_text(Request *request, GError **error) {
    if (request->text_file && !(request->text = sm_read_text(request->text_file, error)))
        return false;
    request->article =
        sm_marked_text_article(request->text, request->kind, request->question, error);
    return request->article ||
           sm_fail_at(error, "%s: ", request->text_file ? request->text_file : "--text");
}

static bool check_request(Request *request, GError **error) {
    if (!!request->pairs + !!request->text + !!request->text_file != 1)
        return sm_bad_input(error, "give one of PAIRS, --text and --text-file; see %s --help",
                            g_get_prgname());
    if (!request->model == !request->baseline)
        return sm_bad_input(error, "give either --model or --baseline");
    if (request->pairs ? request->question : request->baseline)
        return sm_bad_input(error, "--baseline needs PAIRS, and --question needs a text");
    for (int i = 0; i < SM_N_MODEL_LENGTHS; i++) {
        if (request->lengths[i] == UNSET)
            request->lengths[i] = 0;
        else if (request->lengths[i] < 1)
            return sm_bad_input(error, "%s must be at least 1, not %d", length_options[i],
                                request->lengths[i]);
    }
    if (request->n_best < 1 || request->n_best > SM_N_BEST)
        return sm_bad_input(error, "--best must be from 1 to %d, not %d", SM_N_BEST,
                            request->n_best);
    if (request->threads < 0 || request->threads > SM_MAX_THREADS)
        return sm_bad_input(error, "--threads cannot be %d; the most is %d", request->threads,
                            SM_MAX_THREADS);
    if (request->precision_name &&
        (request->precision = sm_name_index(sm_precision_names, -1, request->precision_name,
                                            "--precision", error)) < 0)
        return false;
    if (request->kind_name && !(request->kind = sm_kind_find(request->kind_name, error)))
        return false;
    if (request->context && request->baseline)
        return sm_bad_input(error,
                            "--context is for a model; a baseline reads the pairs as they are");
    if (request->context &&
        !sm_context_rule_parse(request->context, request->kind, &(SmContextRule){0}, error))
        return sm_fail_at(error, "--");
    if (!request->pairs && sm_kind_is_document(request->kind))
        return sm_bad_input(error, "`spanmix resolve` reads unmarked text");
    return request->pairs ? sm_command_require(request->output, "-o", error)
                          : read_text(request, error);
}

/* Before the work, not after it. */
static bool check_output(const Request *request, GError **error) {
    const char *inputs[] = {request->pairs, request->text_file};
    if (!sm_path_check_apart(request->output, inputs, G_N_ELEMENTS(inputs), error) ||
        !sm_path_check_unpacked(request->output, error))
        return false;
    g_autofree char *warning = sm_predictions_name_warning(request->output);
    if (warning)
        sm_warn("%s", warning);
    g_autoptr(SmOutput) trial = sm_output_file(request->output, error);
    return trial != NULL;
}

bool sm_command_predict(int argc, char **argv, SmPeers *peers, GError **error) {
    g_auto(Request) request = {.lengths = {UNSET, UNSET, UNSET, UNSET},
                               .n_best = 5,
                               .peers = peers,
                               .monitor = {should_stop, peers}};
    const GOptionArg text = G_OPTION_ARG_FILENAME, number = G_OPTION_ARG_INT;
    const GOptionEntry options[] = {
        {"model", 0, 0, text, &request.model, "a Hugging Face folder or hub id", "MODEL"},
        {"baseline", 0, 0, text, &request.baseline, "answer by a rule, without a model", "NAME"},
        {"output", 'o', 0, text, &request.output, "the predictions to write", "FILE"},
        {"kind", 0, 0, text, &request.kind_name,
         "squad, sluice, vpe, coref or bridging (default: the pairs' own)", "KIND"},
        {"text", 0, 0, text, &request.text, "your own text, in place of PAIRS", "TEXT"},
        {"text-file", 0, 0, text, &request.text_file, "the same from a file", "FILE"},
        {"question", 0, 0, text, &request.question, "ask this about an unmarked text", "TEXT"},
        {"best", 0, 0, number, &request.n_best, "spans to show for a text (5)", "N"},
        {"head", 0, 0, text, &request.head,
         "for a model with a head per task, or several document tasks", "TASK"},
        {"context", 0, 0, text, &request.context,
         "document, B,A (sentences before and after) or first+B,A (default: as in training)",
         "RULE"},
        {"max-length", 0, 0, number, &request.lengths[SM_LENGTH_MAX_LENGTH], "of a window (384)",
         "N"},
        {"window-step", 0, 0, number, &request.lengths[SM_LENGTH_WINDOW_STEP],
         "from one window's start to the next (128)", "N"},
        {"max-question", 0, 0, number, &request.lengths[SM_LENGTH_MAX_QUESTION],
         "of a question (64)", "N"},
        {"max-answer", 0, 0, number, &request.lengths[SM_LENGTH_MAX_ANSWER], "of an answer (30)",
         "N"},
        {"precision", 0, 0, text, &request.precision_name,
         "fp32, bf16, int8 or auto, which is bf16 if the CPU has it (fp32)", "P"},
        {"threads", 0, 0, number, &request.threads, "per rank (default: its CPUs)", "N"},
        {0},
    };
    if (!sm_command_parse(&usage, options, &argc, &argv, error))
        return false;
    request.pairs = argc > 1 ? argv[1] : NULL;
    if (!check_request(&request, error) || (request.output && !check_output(&request, error)))
        return false;
    if (request.baseline)
        return run_baseline(&request, error);
    if ((request.pairs ? answer_pairs : answer_text)(&request, error))
        return true;
    sm_command_name_options(*error);
    if (!g_error_matches(*error, SM_ERROR, SM_ERROR_STOPPED))
        return false;
    g_clear_error(error); /* its exit status would promise a checkpoint */
    return sm_fail(error, SM_ERROR_FAILED, "interrupted; no predictions were written");
}
