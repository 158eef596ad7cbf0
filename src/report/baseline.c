#include "report/baseline.h"

#include "eval/baselines/baselines.h"

static const char *name_of(const SmExam *exam) {
    return exam->gold ? exam->kind->baseline
                      : sm_baseline_documents_label(sm_documents_layers(exam->articles));
}

bool sm_report_add_baseline(cJSON *section, const SmManifest *manifest, const SmSweepTarget *target,
                            SmExam *const exams[SM_N_SPLITS], SmSplit tested, SmGroup **on_tested,
                            GError **error) {
    g_autoptr(cJSON) scores = cJSON_CreateObject();
    for (SmSplit split = 0; split < SM_N_SPLITS; split++) {
        if (!target->baseline[split] || !exams[split])
            continue;
        g_autofree char *path = sm_manifest_path(manifest, target->baseline[split]);
        g_autoptr(SmGroup) group = sm_group_new(exams[split]);
        if (!sm_group_add(group, path, error))
            return false;
        cJSON_AddItemToObject(scores, sm_split_names[split], sm_group_to_json(group));
        if (split == tested)
            *on_tested = g_steal_pointer(&group);
    }
    if (scores->child) {
        g_autofree char *label = g_strconcat("baseline: ", name_of(exams[tested]), NULL);
        cJSON *baseline = cJSON_AddObjectToObject(section, "baseline");
        cJSON_AddStringToObject(baseline, "label", label);
        cJSON_AddStringToObject(baseline, "role", "baseline");
        cJSON_AddItemToObject(baseline, "scores", g_steal_pointer(&scores));
    }
    return true;
}
