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
    size_t max_length;
};

static bool keep_in_touch(G_GNUC_UNUSED void *data) {
    sm_orders_keep_in_touch();
    return false;
}

/* Loading alone would fall back to the first head. */
static bool check_head(const SmModelFolder *model, const char *head, GError **error) {
    g_autofree char *path = g_build_filename(model->path, "spanmix.json", NULL);
    g_autoptr(cJSON) settings = sm_json_read(path, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const cJSON *name;
    cJSON_ArrayForEach (name, sm_json_get(settings, "heads"))
        if (cJSON_IsString(name))
            g_ptr_array_add(names, name->valuestring);
    if (names->len == 0)
        return !head || sm_bad_input(error,
                                     "%s: the model has one head for all tasks, so leave "
                                     "out --head",
                                     model->path);
    if (!head && names->len > 1)
        return sm_bad_input(error,
                            "%s: the model has a head per task, so choose one with --head, "
                            "such as '%s'",
                            model->path, (const char *)names->pdata[0]);
    return !head ||
           sm_table_find_row(names->pdata, names->len, sizeof(char *), head, "head", error);
}

static bool load(SmPredictor *predictor, const SmPredictorOptions *options, GError **error) {
    const char *const heads[] = {options->head, NULL};
    SmModelFolder *model = predictor->model = sm_model_folder_open(options->model, error);
    if (!model || !check_head(model, options->head, error))
        return false;
    g_autoptr(SmEncoder) shape = sm_encoder_new(model->config, heads, NULL);
    predictor->max_length = shape->max_length;
    predictor->team =
        sm_team_new(&(SmTeamOptions){.model_config = model->config,
                                     .heads = heads,
                                     .max_length = shape->max_length,
                                     .chunk_tokens = MAX(shape->max_length, CHUNK_TOKENS),
                                     .threads = options->threads},
                    error);
    if (!predictor->team ||
        !sm_model_folder_read_weights(model, shape, NULL, sm_team_replica(predictor->team)->weights,
                                      error))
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
    return (int32_t)predictor->max_length;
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
