#include "base/lookup.h"
#include "report/sweep_files/manifest.h"

#include <math.h>
#include <string.h>

static const int64_t MAX_COUNT = (int64_t)1 << 52;

static bool read_index(const cJSON *json, const char *key, size_t n, int64_t *index,
                       GError **error) {
    return sm_json_integer(json, key, 0, (int64_t)n - 1, index, error);
}

static bool read_optional_index(const cJSON *json, const char *key, size_t n, int64_t *index,
                                GError **error) {
    *index = SM_NO_INDEX;
    return !sm_json_get(json, key) || read_index(json, key, n, index, error);
}

static bool read_optional_string(const cJSON *json, const char *key, const char **value,
                                 GError **error) {
    return !sm_json_get(json, key) || (*value = sm_json_string(json, key, error));
}

/* The index of the member's value among `n` names, or -1. */
static int read_choice(const cJSON *json, const char *key, const char *const *names, gssize n,
                       GError **error) {
    const char *name = sm_json_string(json, key, error);
    return name ? sm_name_index(names, n, name, key, error) : -1;
}

static bool check_path(const char *path, GError **error) {
    return !path ||
           (!g_path_is_absolute(path) &&
            !g_regex_match_simple("(^|/)\\.\\.(/|$)", path, G_REGEX_RAW, 0)) ||
           sm_bad_input(error, "'%s' is outside the sweep's folder", path);
}

/* A list of whole numbers from 0 to max. */
static int64_t *read_integers(SmManifest *manifest, const cJSON *json, const char *key, int64_t max,
                              size_t *n, GError **error) {
    const cJSON *list = sm_json_array(json, key, error), *item;
    if (!list)
        return NULL;
    int64_t *values =
        sm_manifest_keep(manifest, g_new(int64_t, (size_t)cJSON_GetArraySize(list) + 1));
    *n = 0;
    cJSON_ArrayForEach (item, list) {
        double value = cJSON_GetNumberValue(item);
        if (!(value >= 0 && value <= (double)max && value == floor(value))) {
            sm_bad_input(error, "\"%s\" must hold whole numbers from 0 to %" G_GINT64_FORMAT, key,
                         max);
            return NULL;
        }
        values[(*n)++] = (int64_t)value;
    }
    return values;
}

static bool read_target(SmManifest *manifest, const cJSON *json, size_t i, GError **error) {
    SmSweepTarget *target = &manifest->targets[i];
    const char *kind;
    if (!(target->name = sm_json_string(json, "name", error)) || !check_path(target->name, error) ||
        !(kind = sm_json_string(json, "kind", error)) ||
        !(target->kind = sm_kind_find(kind, error)))
        return false;
    for (SmSplit split = SM_SPLIT_DEV; split < SM_N_SPLITS; split++) {
        const char *key = sm_split_names[split];
        const char **gold = &target->gold[split], **baseline = &target->baseline[split];
        if (!read_optional_string(sm_json_get(json, "gold"), key, gold, error) ||
            !read_optional_string(sm_json_get(json, "baseline"), key, baseline, error) ||
            !check_path(*gold, error) || !check_path(*baseline, error))
            return false;
    }
    return true;
}

static bool read_variant(SmManifest *manifest, const cJSON *json, size_t i, GError **error) {
    SmSweepVariant *variant = &manifest->variants[i];
    return (variant->label = sm_json_string(json, "label", error)) &&
           read_optional_string(json, "group", &variant->group, error) &&
           (variant->values = sm_json_object(json, "values", error));
}

static bool read_run(SmManifest *manifest, const cJSON *json, size_t i, GError **error) {
    SmSweepRun *run = &manifest->runs[i];
    return (run->folder = sm_json_string(json, "folder", error)) &&
           check_path(run->folder, error) &&
           sm_json_integer(json, "seed", 0, UINT32_MAX, &run->seed, error) &&
           sm_json_integer(json, "updates", 0, MAX_COUNT, &run->n_updates, error) &&
           read_optional_index(json, "after", i, &run->after, error);
}

static bool read_auxiliary(SmManifest *manifest, const cJSON *json, SmSweepArm *arm,
                           GError **error) {
    const cJSON *list = sm_json_array(json, "auxiliary", error), *item;
    if (!list)
        return false;
    const char **name = arm->auxiliary =
        sm_manifest_keep(manifest, g_new0(const char *, (size_t)cJSON_GetArraySize(list) + 1));
    cJSON_ArrayForEach (item, list)
        if (!(*name++ = cJSON_GetStringValue(item)))
            return sm_bad_input(error, "\"auxiliary\" must hold task names");
    return true;
}

static bool read_arm(SmManifest *manifest, const cJSON *json, size_t i, GError **error) {
    SmSweepArm *arm = &manifest->arms[i];
    int role = read_choice(json, "role", sm_role_names, SM_N_ROLES, error);
    size_t n_runs;
    if (role < 0 || !read_index(json, "target", manifest->n_targets, &arm->target, error) ||
        !read_index(json, "variant", manifest->n_variants, &arm->variant, error) ||
        !read_auxiliary(manifest, json, arm, error) ||
        !sm_json_integer(json, "updates", 0, MAX_COUNT, &arm->n_updates, error) ||
        !read_optional_index(json, "control", manifest->n_arms, &arm->control, error) ||
        !(arm->runs =
              read_integers(manifest, json, "runs", (int64_t)manifest->n_runs - 1, &n_runs, error)))
        return false;
    arm->role = (SmRole)role;
    if (sm_json_get(json, "config") && !(arm->config = sm_json_object(json, "config", error)))
        return false;
    return n_runs == manifest->n_seeds * manifest->n_folds ||
           sm_bad_input(error, "\"runs\" must hold a run for each seed%s",
                        manifest->n_folds > 1 ? " and fold" : "");
}

static bool read_published(SmManifest *manifest, const cJSON *json, size_t i, GError **error) {
    SmPublished *figure = &manifest->published[i];
    int row = read_choice(json, "row", sm_published_row_names, SM_N_PUBLISHED_ROWS, error);
    int split = row < 0 ? -1 : read_choice(json, "split", sm_split_names, SM_N_SPLITS, error);
    if (split < 0 || !read_index(json, "target", manifest->n_targets, &figure->target, error) ||
        !read_optional_index(json, "variant", manifest->n_variants, &figure->variant, error) ||
        !read_optional_index(json, "arm", manifest->n_arms, &figure->arm, error) ||
        !read_optional_string(json, "system", &figure->system, error) ||
        !read_optional_string(json, "by", &figure->by, error) ||
        !read_optional_string(json, "slice", &figure->slice, error) ||
        !(figure->metric = sm_json_string(json, "metric", error)) ||
        !(figure->source = sm_json_string(json, "source", error)))
        return false;
    figure->row = (SmPublishedRow)row;
    figure->split = (SmSplit)split;
    figure->value = sm_json_get_number(json, "value");
    bool is_system = row == SM_PUBLISHED_SYSTEM;
    return (isfinite(figure->value) && !figure->by == !figure->slice &&
            (row == SM_PUBLISHED_ARM) == (figure->arm != SM_NO_INDEX) &&
            is_system == (figure->system != NULL) &&
            (is_system || figure->variant != SM_NO_INDEX)) ||
           sm_bad_input(error, "a member is missing, or does not suit the \"row\"");
}

static bool check_controls(const SmManifest *manifest, GError **error) {
    for (size_t i = 0; i < manifest->n_arms; i++) {
        const SmSweepArm *arm = &manifest->arms[i];
        const SmSweepArm *control = arm->control < 0 ? arm : &manifest->arms[arm->control];
        if (control->target != arm->target || control->variant != arm->variant)
            return sm_bad_input(error, "arms.%zu: its control has another target or variant", i);
    }
    return true;
}

static void *make_room(SmManifest *manifest, const char *key, size_t item_bytes, size_t *n) {
    *n = (size_t)cJSON_GetArraySize(sm_json_get(manifest->json, key));
    return sm_manifest_keep(manifest, g_malloc0_n(*n + 1, item_bytes));
}

static bool read_manifest(SmManifest *manifest, GError **error) {
    static const struct {
        const char *key;
        bool (*read)(SmManifest *manifest, const cJSON *json, size_t i, GError **error);
        int most;
    } lists[] = {
        {"targets", read_target, SM_MAX_TASKS},    {"variants", read_variant, SM_MAX_VARIANTS},
        {"runs", read_run, 3 * SM_MAX_SWEEP_RUNS}, /* each may have a first stage and a control */
        {"arms", read_arm, 2 * SM_MAX_SWEEP_RUNS}, {"published", read_published, SM_MAX_PUBLISHED},
    };
    const cJSON *json = manifest->json;
    int64_t version;
    if (!sm_json_integer(json, "format_version", 1, MAX_COUNT, &version, error) ||
        !sm_check_format_version((double)version, SM_MANIFEST_VERSION, error))
        return false;
    if (!(manifest->title = sm_json_string(json, "title", error)) ||
        !(manifest->seeds =
              read_integers(manifest, json, "seeds", UINT32_MAX, &manifest->n_seeds, error)))
        return false;
    if (manifest->n_seeds == 0 || manifest->n_seeds > SM_MAX_SEEDS)
        return sm_bad_input(error, "\"seeds\" must hold 1 to %d numbers", SM_MAX_SEEDS);
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++)
        if (cJSON_GetArraySize(sm_json_get(json, lists[k].key)) > lists[k].most)
            return sm_bad_input(error, "\"%s\" has more than %d items", lists[k].key,
                                lists[k].most);
#define MAKE_ROOM(list)                                                                            \
    manifest->list = make_room(manifest, #list, sizeof *manifest->list, &manifest->n_##list)
    MAKE_ROOM(targets);
    MAKE_ROOM(variants);
    MAKE_ROOM(runs);
    MAKE_ROOM(arms);
    MAKE_ROOM(published);
    int64_t n_folds = 1;
    if ((sm_json_get(json, "folds") &&
         !sm_json_integer(json, "folds", 1, SM_MAX_FOLDS, &n_folds, error)) ||
        !read_optional_index(json, "against", manifest->n_variants, &manifest->against, error))
        return false;
    manifest->n_folds = (size_t)n_folds;
    for (size_t k = 0; k < G_N_ELEMENTS(lists); k++) {
        const cJSON *list = sm_json_array(json, lists[k].key, error), *item;
        if (!list)
            return false;
        size_t i = 0;
        cJSON_ArrayForEach (item, list)
            if (!lists[k].read(manifest, item, i++, error))
                return sm_fail_at(error, "%s.%zu: ", lists[k].key, i - 1);
    }
    return check_controls(manifest, error);
}

SmManifest *sm_manifest_read(const char *folder, GError **error) {
    g_autoptr(SmManifest) manifest = sm_manifest_new(folder);
    g_autofree char *path = sm_manifest_path(manifest, SM_MANIFEST_NAME);
    if (sm_path_is_absent(path)) {
        sm_bad_input(error, "%s: not a sweep's folder, since it has no " SM_MANIFEST_NAME, folder);
        return NULL;
    }
    cJSON_Delete(manifest->json);
    if (!(manifest->json = sm_json_read(path, error)))
        return NULL;
    if (!read_manifest(manifest, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    return g_steal_pointer(&manifest);
}
