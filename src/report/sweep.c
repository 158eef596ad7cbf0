#include "base/input.h"
#include "base/log.h"
#include "base/lookup.h"
#include "report/baseline.h"
#include "report/changes.h"
#include "report/parts.h"
#include "report/pooling.h"
#include "report/selection.h"
#include "report/sweep_files/run_state.h"
#include "run/folder.h"
#include "run/record.h"

#include <math.h>

/* The attributes that tell how an expression refers, which the figures slice by. */
static const char *const form_attributes[] = {"word", "form", "trigger"};

typedef struct {
    const SmManifest *manifest;
    const SmReportOptions *options;
    SmRunState *states;
    cJSON *report;
    GHashTable *unused; /* "--labels" or an attribute -> why no target has taken it yet, or NULL */
    SmDevScore *dev_scores; /* by arm */
    bool withholds_test;
} Sweep;

typedef struct {
    const SmSweepArm *plan;
    SmGroup *groups[SM_N_SPLITS];
    cJSON *json;
} Arm;

/* The arms of one target and variant, or with SM_NO_INDEX of all its variants. */
typedef struct {
    int64_t target, variant;
    SmExam *exams[SM_N_SPLITS];
    SmSplit tested; /* the test split, or dev where there is none or it is withheld */
    bool withholds_test;
    bool can_choose; /* there is a dev split apart from the tested one */
    Arm *arms;
    size_t n_arms;
    cJSON *json;
} Section;

static void clear_section(Section *section) {
    for (SmSplit split = 0; split < SM_N_SPLITS; split++) {
        for (size_t a = 0; a < section->n_arms; a++)
            sm_group_free(section->arms[a].groups[split]);
        sm_exam_free(section->exams[split]);
    }
    g_free(section->arms);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Section, clear_section)

static Arm *find_arm(const Sweep *sweep, const Section *section, int64_t index) {
    for (size_t a = 0; a < section->n_arms; a++)
        if (section->arms[a].plan - sweep->manifest->arms == index)
            return &section->arms[a];
    return NULL;
}

static SmSide side_of(const Section *section, const Arm *arm) {
    return (SmSide){(size_t)(arm - section->arms), arm->groups[section->tested]};
}

static void add_index(cJSON *json, const char *key, const Section *section, const Arm *arm) {
    cJSON_AddNumberToObject(json, key, arm ? (double)(arm - section->arms) : NAN);
}

/* A finished run can lack its predictions, as in a partial copy of the folder. */
static void check_predictions(const Sweep *sweep, const SmSweepArm *arm, size_t seed, size_t fold) {
    const SmManifest *manifest = sweep->manifest;
    SmRunState *state = &sweep->states[sm_manifest_run(manifest, arm, seed, fold)];
    for (SmSplit split = 0; state->phase == SM_RUN_FINISHED && split < SM_N_SPLITS; split++) {
        g_autofree char *path = sm_manifest_predictions_path(manifest, arm, seed, fold, split);
        if (manifest->targets[arm->target].gold[split] && sm_path_is_absent(path))
            *state = sm_run_state_failed(SM_RUN_LOST_PREDICTIONS);
    }
}

static bool is_finished(const Sweep *sweep, const Arm *arm, size_t seed) {
    return sm_seed_is_finished(sweep->manifest, sweep->states, arm->plan, seed);
}

static bool check_run_versions(const SmManifest *manifest, GError **error) {
    for (size_t r = 0; r < manifest->n_runs; r++) {
        g_autofree char *folder = sm_manifest_path(manifest, manifest->runs[r].folder);
        g_autofree char *record = g_build_filename(folder, SM_RUN_CONFIG, NULL);
        if (!sm_run_record_check_version(record, error))
            return false;
    }
    return true;
}

static void add_runs(const Sweep *sweep) {
    const SmManifest *manifest = sweep->manifest;
    for (size_t r = 0; r < manifest->n_runs; r++)
        sweep->states[r] = sm_run_state(manifest, r);
    for (size_t a = 0; a < manifest->n_arms; a++)
        for (size_t seed = 0; seed < manifest->n_seeds; seed++)
            for (size_t fold = 0; fold < manifest->n_folds; fold++)
                check_predictions(sweep, &manifest->arms[a], seed, fold);
    cJSON_AddNumberToObject(sweep->report, "folds", (double)manifest->n_folds);
    cJSON_AddNumberToObject(sweep->report, "planned_runs", (double)manifest->n_runs);
    cJSON *missing = cJSON_AddArrayToObject(sweep->report, "missing");
    for (size_t r = 0; r < manifest->n_runs; r++)
        if (sweep->states[r].phase != SM_RUN_FINISHED) {
            g_autofree char *state = sm_run_state_describe(&sweep->states[r]);
            cJSON *json = sm_json_append_object(missing);
            cJSON_AddStringToObject(json, "folder", manifest->runs[r].folder);
            cJSON_AddStringToObject(json, "state", state);
        }
}

/* Settings that are picked from a table of test scores have been tuned on the test set. */
static bool is_about_settings(const SmManifest *manifest) {
    bool tests_something = manifest->against != SM_NO_INDEX || manifest->n_published > 0;
    for (size_t a = 0; a < manifest->n_arms; a++) {
        if (manifest->arms[a].config)
            return true;
        tests_something |= manifest->arms[a].role > SM_ROLE_CONTROL;
    }
    return manifest->n_variants > 1 && !tests_something;
}

static bool load_exams(const Sweep *sweep, Section *section, GError **error) {
    const SmSweepTarget *target = &sweep->manifest->targets[section->target];
    g_autofree char *previous_digest = NULL;
    for (SmSplit split = SM_SPLIT_DEV; split < SM_N_SPLITS; split++) {
        if (!target->gold[split])
            continue;
        if ((section->withholds_test = previous_digest && sweep->withholds_test))
            break;
        g_autofree char *path = sm_manifest_path(sweep->manifest, target->gold[split]);
        section->exams[split] = sm_exam_load(path, target->kind, sweep->options, error);
        char *digest = section->exams[split] ? sm_file_sha256(path, NULL, error) : NULL;
        if (!digest)
            return false;
        section->tested = split;
        section->can_choose = previous_digest && !g_str_equal(digest, previous_digest) &&
                              sweep->manifest->n_folds == 1;
        g_free(previous_digest);
        previous_digest = digest;
    }
    return previous_digest || sm_bad_input(error, "%s: the target '%s' has no dev or test split",
                                           sweep->manifest->folder, target->name);
}

/* An attribute or a label file need suit only one of the targets. */
static void note_use(const Sweep *sweep, const char *name, GError *refusal) {
    if (!refusal || !g_hash_table_contains(sweep->unused, name))
        g_hash_table_insert(sweep->unused, (void *)name,
                            refusal ? g_strdup(refusal->message) : NULL);
    g_clear_error(&refusal);
}

static void add_requested_slicings(const Sweep *sweep, SmExam *exam) {
    for (char **name = sweep->options->attributes; name && *name; name++) {
        GError *refusal = NULL;
        sm_slicings_add_attribute(exam->slicings, exam->gold, *name, &refusal);
        note_use(sweep, *name, refusal);
    }
    if (sweep->options->labels) {
        GError *refusal = NULL;
        sm_slicings_add_labels(exam->slicings, exam->gold, sweep->options->labels, &refusal);
        note_use(sweep, "--labels", refusal);
    }
}

/* Refusals are of attributes that the pairs lack, or that are there already. */
static void add_usual_slicings(const Sweep *sweep, const Section *section) {
    SmExam *exam = section->exams[section->tested];
    for (size_t i = 0; i < G_N_ELEMENTS(form_attributes); i++)
        sm_slicings_add_attribute(exam->slicings, exam->gold, form_attributes[i], NULL);
    for (size_t i = 0; i < sweep->manifest->n_published; i++) {
        const SmPublished *figure = &sweep->manifest->published[i];
        if (figure->by && figure->target == section->target &&
            (exam = section->exams[figure->split]))
            sm_slicings_add_attribute(exam->slicings, exam->gold, figure->by, NULL);
    }
}

/* Seeds that share a run are one run, and must not pass for several that agree. */
static bool repeats_a_run(const SmManifest *manifest, const SmSweepArm *plan, size_t seed) {
    for (size_t earlier = 0; earlier < seed; earlier++)
        if (sm_manifest_run(manifest, plan, earlier, 0) == sm_manifest_run(manifest, plan, seed, 0))
            return true;
    return false;
}

static void describe_runs(const Sweep *sweep, const Arm *arm) {
    const SmSweepRun *all = sweep->manifest->runs;
    cJSON *runs = cJSON_AddArrayToObject(arm->json, "runs");
    for (size_t seed = 0; seed < sweep->manifest->n_seeds; seed++) {
        if (repeats_a_run(sweep->manifest, arm->plan, seed))
            continue;
        const SmSweepRun *run = &all[sm_manifest_run(sweep->manifest, arm->plan, seed, 0)];
        cJSON *json = sm_json_append_object(runs);
        cJSON_AddNumberToObject(json, "seed", (double)sweep->manifest->seeds[seed]);
        cJSON_AddStringToObject(json, "folder", run->folder);
        if (run->after != SM_NO_INDEX)
            cJSON_AddStringToObject(json, "after", all[run->after].folder);
        cJSON_AddBoolToObject(json, "finished", is_finished(sweep, arm, seed));
        cJSON *folds = sweep->manifest->n_folds > 1 ? cJSON_AddArrayToObject(json, "folds") : NULL;
        for (size_t fold = 0; folds && fold < sweep->manifest->n_folds; fold++) {
            run = &all[sm_manifest_run(sweep->manifest, arm->plan, seed, fold)];
            cJSON_AddItemToArray(folds, cJSON_CreateString(run->folder));
        }
    }
}

static bool add_arm(const Sweep *sweep, const Section *section, Arm *arm, GError **error) {
    const SmSweepArm *plan = arm->plan;
    g_autofree char *label =
        (section->variant == SM_NO_INDEX ? sm_manifest_arm_full_label
                                         : sm_manifest_arm_label)(sweep->manifest, plan);
    arm->json = sm_json_append_object(sm_json_get(section->json, "arms"));
    add_index(arm->json, "index", section, arm);
    cJSON_AddStringToObject(arm->json, "label", label);
    cJSON_AddStringToObject(arm->json, "role", sm_role_names[plan->role]);
    cJSON_AddItemToObject(
        arm->json, "auxiliary",
        cJSON_CreateStringArray(plan->auxiliary, (int)g_strv_length((char **)plan->auxiliary)));
    cJSON_AddNumberToObject(arm->json, "updates", (double)plan->n_updates);
    add_index(arm->json, "control", section, find_arm(sweep, section, plan->control));
    describe_runs(sweep, arm);
    cJSON *scores = cJSON_AddObjectToObject(arm->json, "scores");
    for (SmSplit split = 0; split < SM_N_SPLITS; split++) {
        if (!section->exams[split])
            continue;
        arm->groups[split] = sm_group_new(section->exams[split]);
        for (size_t seed = 0; seed < sweep->manifest->n_seeds; seed++) {
            g_auto(SmPooled) pooled = {0};
            if (is_finished(sweep, arm, seed) && !repeats_a_run(sweep->manifest, plan, seed) &&
                (!sm_pooled_open(&pooled, sweep->manifest, plan, seed, split, error) ||
                 !sm_group_add(arm->groups[split], pooled.path, error)))
                return false;
        }
        cJSON_AddItemToObject(scores, sm_split_names[split], sm_group_to_json(arm->groups[split]));
    }
    cJSON_AddNumberToObject(arm->json, "finished", arm->groups[section->tested]->tallies->len);
    sweep->dev_scores[plan - sweep->manifest->arms] =
        (SmDevScore){sm_report_score(section->json, arm->json, "dev", "mean"),
                     sm_report_score(section->json, arm->json, "dev", "sd"),
                     section->exams[section->tested]->metric,
                     (int)arm->groups[section->tested]->tallies->len ==
                         cJSON_GetArraySize(sm_json_get(arm->json, "runs"))};
    return true;
}

/* The role's only arm, or else its best on dev; a tie goes to the earlier. */
static const Arm *choose(const Section *section, SmRole role) {
    const Arm *last = NULL, *best = NULL;
    size_t n_candidates = 0;
    double best_score = -INFINITY;
    for (const Arm *arm = section->arms; arm < section->arms + section->n_arms; arm++) {
        if (arm->plan->role != role)
            continue;
        n_candidates++;
        last = arm;
        double score = sm_report_score(section->json, arm->json, "dev", "mean");
        if (section->can_choose && score > best_score) {
            best = arm;
            best_score = score;
        }
    }
    return n_candidates == 1 ? last : best;
}

static void add_comparisons(const Sweep *sweep, const Section *section, const Arm *single) {
    for (const Arm *arm = section->arms; arm < section->arms + section->n_arms; arm++) {
        const Arm *control = find_arm(sweep, section, arm->plan->control);
        const Arm *references[] = {single, control == single ? NULL : control};
        for (size_t i = 0; arm->plan->role > SM_ROLE_CONTROL && i < G_N_ELEMENTS(references); i++)
            if (references[i])
                sm_comparison_add(sweep->report, section->json, side_of(section, arm),
                                  side_of(section, references[i]), &sweep->options->test);
        if (single && arm->plan->role > SM_ROLE_CONTROL)
            sm_changes_add(section->json, side_of(section, arm), side_of(section, single),
                           sweep->options);
    }
}

static void add_figure(const Section *section, const SmPublished *figure, const Arm *arm) {
    const char *split = sm_split_names[figure->split], *label = figure->system;
    if (!label)
        label = arm ? sm_report_text(arm->json, "label") : "the best on dev";
    cJSON *json = sm_json_append_object(sm_json_get(section->json, "published"));
    cJSON_AddStringToObject(json, "label", label);
    add_index(json, "arm", section, arm);
    cJSON_AddStringToObject(json, "metric", figure->metric);
    cJSON_AddStringToObject(json, "split", split);
    const cJSON *ours =
        arm ? sm_json_get(sm_json_get(sm_json_get(arm->json, "scores"), split), "mean") : NULL;
    if (figure->by) {
        cJSON_AddStringToObject(json, "by", figure->by);
        cJSON_AddStringToObject(json, "slice", figure->slice);
        ours = sm_json_get(sm_json_get(sm_json_get(ours, "by"), figure->by), figure->slice);
    }
    cJSON_AddNumberToObject(json, "ours", sm_json_get_number(ours, figure->metric));
    cJSON_AddNumberToObject(json, "value", figure->value);
    cJSON_AddStringToObject(json, "source", figure->source);
}

static void add_published(const Sweep *sweep, const Section *section) {
    cJSON_AddArrayToObject(section->json, "published");
    for (size_t i = 0; i < sweep->manifest->n_published; i++) {
        const SmPublished *figure = &sweep->manifest->published[i];
        if (figure->target != section->target ||
            (figure->variant != section->variant && figure->variant != SM_NO_INDEX))
            continue;
        add_figure(section, figure,
                   figure->row == SM_PUBLISHED_BEST_JOINT ? choose(section, SM_ROLE_JOINT)
                   : figure->row == SM_PUBLISHED_BEST_STAGED
                       ? choose(section, SM_ROLE_STAGED)
                       : find_arm(sweep, section, figure->arm));
    }
}

/* From the first seed that both arms have finished. */
static bool add_examples(const Sweep *sweep, const Section *section, const Arm *single,
                         const Arm *chosen, GError **error) {
    const SmManifest *manifest = sweep->manifest;
    for (size_t seed = 0; single && chosen && seed < manifest->n_seeds; seed++) {
        if (!is_finished(sweep, single, seed) || !is_finished(sweep, chosen, seed))
            continue;
        g_auto(SmPooled) reference = {0};
        g_auto(SmPooled) system = {0};
        if (!sm_pooled_open(&reference, manifest, single->plan, seed, section->tested, error) ||
            !sm_pooled_open(&system, manifest, chosen->plan, seed, section->tested, error))
            return false;
        cJSON *examples = cJSON_AddObjectToObject(section->json, "examples");
        add_index(examples, "arm", section, chosen);
        add_index(examples, "reference", section, single);
        cJSON_AddNumberToObject(examples, "seed", (double)manifest->seeds[seed]);
        return sm_report_add_examples(examples, section->exams[section->tested], reference.path,
                                      system.path, error);
    }
    return true;
}

static bool add_section(const Sweep *sweep, int64_t target, int64_t variant, GError **error) {
    const SmManifest *manifest = sweep->manifest;
    g_auto(Section) section = {target, variant, .arms = g_new0(Arm, manifest->n_arms)};
    const Arm *single = NULL;
    for (const SmSweepArm *plan = manifest->arms; plan < manifest->arms + manifest->n_arms; plan++)
        if (plan->target == target && plan->variant == variant) {
            single = plan->role == SM_ROLE_SINGLE ? &section.arms[section.n_arms] : single;
            section.arms[section.n_arms++].plan = plan;
        }
    if (section.n_arms == 0)
        return true;
    if (!load_exams(sweep, &section, error))
        return false;
    SmExam *exam = section.exams[section.tested];
    add_requested_slicings(sweep, exam);
    section.json = sm_comparison_add_section(sweep->report, manifest->targets[target].name,
                                             sm_split_names[section.tested], exam);
    cJSON_AddStringToObject(section.json, "variant", manifest->variants[variant].label);
    cJSON_AddBoolToObject(section.json, "can_choose", section.can_choose);
    cJSON_AddBoolToObject(section.json, "withholds_test", section.withholds_test);
    add_usual_slicings(sweep, &section);
    g_autoptr(SmGroup) baseline = NULL;
    if (!sm_report_add_baseline(section.json, manifest, &manifest->targets[target], section.exams,
                                section.tested, &baseline, error))
        return false;
    for (size_t a = 0; a < section.n_arms; a++)
        if (!add_arm(sweep, &section, &section.arms[a], error))
            return false;

    const Arm *joint = choose(&section, SM_ROLE_JOINT), *staged = choose(&section, SM_ROLE_STAGED);
    for (const Arm *arm = section.arms; arm < section.arms + section.n_arms; arm++) {
        cJSON_AddBoolToObject(arm->json, "chosen", arm == joint || arm == staged);
        if (baseline && (arm == single || arm == joint || arm == staged))
            sm_comparison_add_against_rule(section.json, side_of(&section, arm), baseline,
                                           &sweep->options->test);
    }
    add_comparisons(sweep, &section, single);
    add_published(sweep, &section);
    return !exam->gold || add_examples(sweep, &section, single, joint ? joint : staged, error);
}

/* Tests each arm of the other variants against its like in the reference variant, and against the
 * target alone there. */
static void add_contrasts(const Sweep *sweep, const Section *section) {
    const Arm *end = section->arms + section->n_arms;
    for (const Arm *arm = section->arms; arm < end; arm++)
        for (const Arm *other = section->arms; other < end; other++) {
            const SmSweepArm *ours = arm->plan, *theirs = other->plan;
            bool is_like =
                theirs->role == ours->role && g_strv_equal(theirs->auxiliary, ours->auxiliary);
            if (ours->variant != theirs->variant && theirs->variant == sweep->manifest->against &&
                (is_like || theirs->role == SM_ROLE_SINGLE))
                sm_comparison_add(sweep->report, section->json, side_of(section, arm),
                                  side_of(section, other), &sweep->options->test);
        }
}

static bool add_contrast_section(const Sweep *sweep, int64_t target, GError **error) {
    const SmManifest *manifest = sweep->manifest;
    g_auto(Section) section = {target, SM_NO_INDEX, .arms = g_new0(Arm, manifest->n_arms)};
    for (const SmSweepArm *plan = manifest->arms; plan < manifest->arms + manifest->n_arms; plan++)
        if (plan->target == target && plan->role != SM_ROLE_CONTROL)
            section.arms[section.n_arms++].plan = plan;
    if (!load_exams(sweep, &section, error))
        return false;
    section.json =
        sm_comparison_add_section(sweep->report, manifest->targets[target].name,
                                  sm_split_names[section.tested], section.exams[section.tested]);
    cJSON_AddItemToArray(
        sm_json_get(sweep->report, "contrasts"),
        cJSON_DetachItemViaPointer(sm_json_get(sweep->report, "sections"), section.json));
    cJSON_AddStringToObject(section.json, "against", manifest->variants[manifest->against].label);
    for (size_t a = 0; a < section.n_arms; a++)
        if (!add_arm(sweep, &section, &section.arms[a], error))
            return false;
    add_contrasts(sweep, &section);
    return true;
}

static bool check_all_used(const Sweep *sweep, GError **error) {
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, sweep->unused);
    for (void *refusal; g_hash_table_iter_next(&entries, NULL, &refusal);)
        if (refusal)
            return sm_bad_input(error, "%s", (const char *)refusal);
    return true;
}

cJSON *sm_report_sweep(const char *folder, const SmReportOptions *options, GError **error) {
    g_autoptr(SmManifest) manifest = sm_manifest_read(folder, error);
    if (!manifest || !check_run_versions(manifest, error))
        return NULL;
    g_autoptr(cJSON) report = sm_comparison_new_report(manifest->title, options);
    g_autofree SmRunState *states = g_new0(SmRunState, manifest->n_runs);
    g_autoptr(GHashTable) unused = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autofree SmDevScore *dev_scores = g_new0(SmDevScore, manifest->n_arms);
    Sweep sweep = {manifest,
                   options,
                   states,
                   report,
                   unused,
                   dev_scores,
                   !options->shows_test && is_about_settings(manifest)};
    add_runs(&sweep);
    size_t n_sections = manifest->n_targets * manifest->n_variants;
    for (size_t i = 0; i < n_sections; i++) {
        sm_progress((double)i / (double)n_sections, "scoring and testing");
        if (!add_section(&sweep, (int64_t)(i / manifest->n_variants),
                         (int64_t)(i % manifest->n_variants), error))
            return NULL;
    }
    cJSON_AddArrayToObject(report, "contrasts");
    for (size_t t = 0; manifest->against != SM_NO_INDEX && t < manifest->n_targets; t++)
        if (!add_contrast_section(&sweep, (int64_t)t, error))
            return NULL;
    sm_selection_add_rankings(report, manifest, dev_scores);
    sm_progress_clear();
    if (!check_all_used(&sweep, error))
        return NULL;
    sm_comparison_correct(report);
    sm_report_add_verdicts(report);
    sm_report_add_notes(report);
    return g_steal_pointer(&report);
}
