#include "mpi/predictor.h"

#include "base/log.h"
#include "base/stop.h"
#include "model/folder.h"
#include "mpi/orders.h"
#include "mpi/team.h"

enum { CHUNK_TOKENS = 1536 };

struct SmPredictor {
    SmModelFolder *model;
    SmTeam *team;
    SmTrained trained;
};

static bool keep_in_touch(G_GNUC_UNUSED void *data) {
    sm_orders_keep_in_touch();
    return false;
}

/* Loading alone would fall back to the first head. */
static bool check_head(const SmModelFolder *model, char **names, const char *head, GError **error) {
    guint n_names = g_strv_length(names);
    if (n_names == 0)
        return !head || sm_bad_input(error,
                                     "%s: the model has one head for all tasks, so leave "
                                     "out --head",
                                     model->path);
    if (!head && n_names > 1)
        return sm_bad_input(error,
                            "%s: the model has a head per task, so choose one with --head, "
                            "such as '%s'",
                            model->path, names[0]);
    return !head || sm_name_index((const char *const *)names, n_names, head, "head", error) >= 0;
}

static bool load(SmPredictor *predictor, const SmPredictorOptions *options, GError **error) {
    const char *const heads[] = {options->head, NULL};
    SmModelFolder *model = predictor->model = sm_model_folder_open(options->model, error);
    if (!model || !sm_trained_read(&predictor->trained, model->path, error) ||
        !check_head(model, predictor->trained.heads, options->head, error))
        return false;
    predictor->team =
        sm_team_new(&(SmTeamOptions){.model_config = model->config,
                                     .heads = heads,
                                     .max_length = model->max_length,
                                     .chunk_tokens = MAX(model->max_length, CHUNK_TOKENS),
                                     .lexicon = model->lexicon,
                                     .threads = options->threads},
                    error);
    SmReplica *replica = predictor->team ? sm_team_replica(predictor->team) : NULL;
    if (!replica ||
        !sm_model_folder_read_weights(model, replica->encoder, NULL, replica->weights, error))
        return false;
    sm_team_share(predictor->team, false);
    return true;
}

bool sm_predictor_run(const SmPredictorOptions *options,
                      bool (*job)(SmPredictor *predictor, void *data, GError **error), void *data,
                      GError **error) {
    SmPredictor predictor = {0};
    sm_stop_set_probe(keep_in_touch, NULL);
    bool ok = load(&predictor, options, error) && job(&predictor, data, error);
    sm_stop_set_probe(NULL, NULL);
    sm_team_free(predictor.team);
    sm_trained_clear(&predictor.trained);
    sm_model_folder_free(predictor.model);
    return ok;
}

const SmTokenizer *sm_predictor_tokenizer(const SmPredictor *predictor) {
    return predictor->model->tokenizer;
}

const char *sm_predictor_folder(const SmPredictor *predictor) {
    return predictor->model->path;
}

int32_t sm_predictor_max_length(const SmPredictor *predictor) {
    return (int32_t)predictor->model->max_length;
}

const SmTrained *sm_predictor_trained(const SmPredictor *predictor) {
    return &predictor->trained;
}

bool sm_predictor_evaluate(SmPredictor *predictor, SmDataset *dataset, SmEvaluation *evaluation,
                           GError **error) {
    double start = sm_now(), n_tokens = 0;
    if (!sm_team_evaluate(predictor->team, dataset, 0, evaluation, "predicting", error))
        return false;
    size_t n_windows;
    const size_t *windows = sm_evaluation_windows(evaluation, &n_windows);
    for (size_t i = 0; i < n_windows; i++)
        n_tokens += sm_dataset_window_length(dataset, windows[i]);
    sm_log("read %zu window(s): %.0f tokens/s", n_windows, n_tokens / (sm_now() - start));
    return true;
}
