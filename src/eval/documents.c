#include "eval/documents.h"

#include "text/annotation.h"
#include "text/spans.h"

#include <string.h>

enum { BRIDGING = 1 << SM_LAYER_BRIDGING };

static const struct {
    const char *name, *recall, *precision;
    SmLayers layers;
} metrics[SM_N_LABEL_METRICS] = {
    [SM_MENTION_F1] = {"mention_f1", "mention_recall", "mention_precision", SM_MENTION_LAYERS},
    [SM_BRIDGING_ACCURACY] = {"bridging_accuracy", NULL, NULL, BRIDGING},
    [SM_BRIDGING_RECOGNITION_F1] = {"bridging_recognition_f1", "bridging_recognition_recall",
                                    "bridging_recognition_precision", BRIDGING},
    [SM_BRIDGING_F1] = {"bridging_f1", "bridging_recall", "bridging_precision", BRIDGING},
    [SM_TRIGGER_F1] = {"trigger_f1", "trigger_recall", "trigger_precision", SM_TRIGGER_LAYERS},
    [SM_VPE_TRIGGER_F1] = {"vpe_trigger_f1", "vpe_trigger_recall", "vpe_trigger_precision",
                           1U << SM_LAYER_VPE},
    [SM_SLUICE_TRIGGER_F1] = {"sluice_trigger_f1", "sluice_trigger_recall",
                              "sluice_trigger_precision", 1U << SM_LAYER_SLUICE},
};

const char *sm_label_metric_name(SmLabelMetric metric) {
    return metrics[metric].name;
}

static double percentage(double part, double whole) {
    return whole > 0 ? 100 * part / whole : 0;
}

double sm_label_counts_f1(SmLabelCounts counts) {
    return percentage(2 * counts.n_right, counts.n_gold + counts.n_predicted);
}

static void pool(SmLabelCounts *total, SmLabelCounts part) {
    total->n_right += part.n_right;
    total->n_gold += part.n_gold;
    total->n_predicted += part.n_predicted;
}

typedef struct {
    const SmDocument *gold, *predicted;
    const SmLayers *doubts; /* by word */
    SmDocumentCounts *counts;
} Comparison;

static bool is_in_doubt(const Comparison *comparison, SmSpan span, SmLayer layer) {
    SmSpan words = sm_span_to_words(comparison->gold->words, span);
    return sm_span_is_present(words) && sm_layers_have(comparison->doubts[words.start], layer);
}

static GArray *list_members(const SmDocument *document, bool with_singletons) {
    g_autoptr(GHashTable) sizes = sm_document_entity_sizes(document);
    GArray *members = g_array_new(FALSE, FALSE, sizeof(SmMember));
    for (guint i = 0; i < document->mentions->len; i++) {
        const SmMention *mention = &g_array_index(document->mentions, SmMention, i);
        if (with_singletons ||
            GPOINTER_TO_INT(g_hash_table_lookup(sizes, GINT_TO_POINTER(mention->entity))) > 1)
            g_array_append_val(members, ((SmMember){mention->span, mention->entity}));
    }
    return members;
}

static void count_mentions(const Comparison *comparison) {
    SmLayers layers = comparison->gold->layers;
    bool has_coref = sm_layers_have(layers, SM_LAYER_COREF);
    bool with_singletons = !has_coref || sm_layers_have(layers, SM_LAYER_SINGLETONS);
    g_autoptr(GArray) key = list_members(comparison->gold, with_singletons);
    g_autoptr(GArray) response = list_members(comparison->predicted, with_singletons);
    if (has_coref)
        comparison->counts->clusters = sm_clusters_count(key, response);
    g_autoptr(GHashTable) unfound = sm_span_table_new();
    for (guint i = 0; i < key->len; i++)
        g_hash_table_add(unfound, &g_array_index(key, SmMember, i).span);
    SmLabelCounts *counts = &comparison->counts->labels[SM_MENTION_F1];
    *counts = (SmLabelCounts){0, key->len, response->len};
    for (guint i = 0; i < response->len; i++)
        counts->n_right += g_hash_table_remove(unfound, &g_array_index(response, SmMember, i).span);
}

/* {anaphor: its likeliest bridge}, among those that were given or those that were not. */
static GHashTable *choose_bridges(const SmDocument *document, bool is_given) {
    GHashTable *best = sm_span_table_new();
    for (guint i = 0; i < document->bridges->len; i++) {
        SmBridge *bridge = &g_array_index(document->bridges, SmBridge, i);
        const SmBridge *rival = g_hash_table_lookup(best, &bridge->anaphor);
        if (bridge->is_given == is_given && (!rival || bridge->score > rival->score))
            g_hash_table_insert(best, &bridge->anaphor, bridge);
    }
    return best;
}

/* `mentions` are the gold's by span. `predicted` may be NULL. */
static bool has_same_entity(GHashTable *mentions, const SmBridge *gold, const SmBridge *predicted) {
    const SmMention *wanted = g_hash_table_lookup(mentions, &gold->antecedent);
    const SmMention *found =
        predicted ? g_hash_table_lookup(mentions, &predicted->antecedent) : NULL;
    return wanted && found && wanted->entity == found->entity;
}

/* An anaphor counts once, and any of its antecedents is right. */
static void count_bridges(const Comparison *comparison) {
    const SmDocument *gold = comparison->gold;
    g_autoptr(GHashTable) given = choose_bridges(comparison->predicted, true);
    g_autoptr(GHashTable) found = choose_bridges(comparison->predicted, false);
    g_autoptr(GHashTable) mentions = sm_span_table_new();
    g_autoptr(GHashTable) anaphors = sm_span_table_new();
    g_autoptr(GHashTable) right_if_given = sm_span_table_new();
    g_autoptr(GHashTable) right_if_found = sm_span_table_new();
    for (guint i = 0; i < gold->mentions->len; i++) {
        SmMention *mention = &g_array_index(gold->mentions, SmMention, i);
        g_hash_table_insert(mentions, &mention->span, mention);
    }
    for (guint i = 0; i < gold->bridges->len; i++) {
        SmBridge *bridge = &g_array_index(gold->bridges, SmBridge, i);
        g_hash_table_add(anaphors, &bridge->anaphor);
        if (has_same_entity(mentions, bridge, g_hash_table_lookup(given, &bridge->anaphor)))
            g_hash_table_add(right_if_given, &bridge->anaphor);
        if (has_same_entity(mentions, bridge, g_hash_table_lookup(found, &bridge->anaphor)))
            g_hash_table_add(right_if_found, &bridge->anaphor);
    }
    double n_gold = g_hash_table_size(anaphors), n_recognised = 0, n_predicted = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, found);
    for (void *anaphor; g_hash_table_iter_next(&iterator, &anaphor, NULL);) {
        bool is_right = g_hash_table_contains(anaphors, anaphor);
        n_recognised += is_right;
        n_predicted += is_right || !is_in_doubt(comparison, *(SmSpan *)anaphor, SM_LAYER_BRIDGING);
    }
    SmLabelCounts *labels = comparison->counts->labels;
    labels[SM_BRIDGING_ACCURACY] =
        (SmLabelCounts){g_hash_table_size(right_if_given), n_gold, n_gold};
    labels[SM_BRIDGING_RECOGNITION_F1] = (SmLabelCounts){n_recognised, n_gold, n_predicted};
    labels[SM_BRIDGING_F1] =
        (SmLabelCounts){g_hash_table_size(right_if_found), n_gold, n_predicted};
}

static void count_triggers(const Comparison *comparison, SmLayer layer, SmLabelMetric metric) {
    if (!sm_layers_have(comparison->gold->layers, layer))
        return;
    g_autoptr(GHashTable) unfound = sm_span_table_new();
    for (guint i = 0; i < comparison->gold->triggers->len; i++) {
        SmTrigger *trigger = &g_array_index(comparison->gold->triggers, SmTrigger, i);
        if (trigger->layer == layer)
            g_hash_table_add(unfound, &trigger->span);
    }
    SmLabelCounts counts = {.n_gold = g_hash_table_size(unfound)};
    for (guint i = 0; i < comparison->predicted->triggers->len; i++) {
        const SmTrigger *trigger = &g_array_index(comparison->predicted->triggers, SmTrigger, i);
        if (trigger->layer != layer)
            continue;
        bool is_right = g_hash_table_remove(unfound, &trigger->span);
        counts.n_right += is_right;
        counts.n_predicted += is_right || !is_in_doubt(comparison, trigger->span, layer);
    }
    comparison->counts->labels[metric] = counts;
    pool(&comparison->counts->labels[SM_TRIGGER_F1], counts);
}

static SmDocumentCounts count_document(const SmDocument *gold, const SmDocument *predicted) {
    SmDocumentCounts counts = {.layers = gold->layers};
    g_autofree SmLayers *doubts = sm_document_doubts_by_word(gold);
    Comparison comparison = {gold, predicted, doubts, &counts};
    if (gold->layers & SM_MENTION_LAYERS)
        count_mentions(&comparison);
    if (sm_layers_have(gold->layers, SM_LAYER_BRIDGING))
        count_bridges(&comparison);
    count_triggers(&comparison, SM_LAYER_VPE, SM_VPE_TRIGGER_F1);
    count_triggers(&comparison, SM_LAYER_SLUICE, SM_SLUICE_TRIGGER_F1);
    return counts;
}

GArray *sm_documents_count(const GPtrArray *gold, const GPtrArray *predicted, GError **error) {
    if (gold->len != predicted->len) {
        sm_bad_input(error, "there are %u documents, but predictions for %u", gold->len,
                     predicted->len);
        return NULL;
    }
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(SmDocumentCounts));
    for (guint i = 0; i < gold->len; i++) {
        const SmArticle *key = gold->pdata[i], *response = predicted->pdata[i];
        if (!key->document || !response->document ||
            strcmp(key->document->text, response->document->text) != 0) {
            sm_bad_input(error, "the predictions for the document '%s' are about another text",
                         key->title);
            return NULL;
        }
        SmDocumentCounts own = count_document(key->document, response->document);
        g_array_append_val(counts, own);
    }
    return g_steal_pointer(&counts);
}

cJSON *sm_documents_report(const GArray *counts, bool in_full) {
    g_autoptr(GArray) clusters = g_array_new(FALSE, FALSE, sizeof(SmClusterCounts));
    SmDocumentCounts pooled = {0};
    for (guint i = 0; i < counts->len; i++) {
        const SmDocumentCounts *own = &g_array_index(counts, SmDocumentCounts, i);
        pooled.layers |= own->layers;
        g_array_append_val(clusters, own->clusters);
        for (SmLabelMetric m = 0; m < SM_N_LABEL_METRICS; m++)
            pool(&pooled.labels[m], own->labels[m]);
    }
    cJSON *report = cJSON_CreateObject();
    if (sm_layers_have(pooled.layers, SM_LAYER_COREF))
        sm_clusters_report(clusters, in_full, report);
    for (SmLabelMetric m = 0; m < SM_N_LABEL_METRICS; m++) {
        SmLabelCounts labels = pooled.labels[m];
        if (!(metrics[m].layers & pooled.layers))
            continue;
        cJSON_AddNumberToObject(report, metrics[m].name, sm_label_counts_f1(labels));
        if (!in_full || !metrics[m].recall)
            continue;
        cJSON_AddNumberToObject(report, metrics[m].recall,
                                percentage(labels.n_right, labels.n_gold));
        cJSON_AddNumberToObject(report, metrics[m].precision,
                                percentage(labels.n_right, labels.n_predicted));
    }
    return report;
}

cJSON *sm_score_documents(const GPtrArray *gold, const GPtrArray *predicted, GError **error) {
    g_autoptr(GArray) counts = sm_documents_count(gold, predicted, error);
    return counts ? sm_documents_report(counts, false) : NULL;
}

const char *sm_documents_main_metric(SmLayers layers) {
    return sm_layers_have(layers, SM_LAYER_COREF)      ? "conll"
           : sm_layers_have(layers, SM_LAYER_BRIDGING) ? metrics[SM_BRIDGING_F1].name
           : layers & SM_TRIGGER_LAYERS                ? metrics[SM_TRIGGER_F1].name
                                                       : metrics[SM_MENTION_F1].name;
}

SmLayers sm_documents_layers(const GPtrArray *articles) {
    SmLayers layers = 0;
    for (guint i = 0; i < articles->len; i++) {
        const SmDocument *document = ((const SmArticle *)articles->pdata[i])->document;
        layers |= document ? document->layers : 0;
    }
    return layers;
}
