#include "eval/coref/alignment.h"

#include "eval/coref/assignment.h"

/* Each is weighed against all of the other side's with its head. */
enum { MAX_PER_HEAD = 100 };

typedef struct {
    int32_t entity, head; /* the head is 0 where it does not count */
    guint first_piece, n_pieces;
} Mention;

struct SmMentionSet {
    GArray *mentions; /* distinct, in the order of compare_places */
    GArray *pieces;   /* of SmSpan, counting nodes */
    bool by_head;
};

void sm_mention_set_free(SmMentionSet *set) {
    if (!set)
        return;
    g_array_unref(set->mentions);
    g_array_unref(set->pieces);
    g_free(set);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmMentionSet, sm_mention_set_free)

static Mention *mention_at(const SmMentionSet *set, guint index) {
    return &g_array_index(set->mentions, Mention, index);
}

static SmSpan piece_of(const SmMentionSet *set, const Mention *mention, guint index) {
    return g_array_index(set->pieces, SmSpan, mention->first_piece + index);
}

static int compare_numbers(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* By head, then by start and end. */
static int compare_places(const SmMentionSet *a_set, const Mention *a, const SmMentionSet *b_set,
                          const Mention *b) {
    int order = compare_numbers(a->head, b->head);
    for (guint i = 0; !order && i < MIN(a->n_pieces, b->n_pieces); i++) {
        SmSpan x = piece_of(a_set, a, i), y = piece_of(b_set, b, i);
        order =
            x.start != y.start ? compare_numbers(x.start, y.start) : compare_numbers(x.end, y.end);
    }
    return order ? order : compare_numbers(a->n_pieces, b->n_pieces);
}

/* The reference scorer leaves a repeated span to the entity that came first. */
static int compare_mentions(const void *first, const void *second, void *set) {
    const Mention *a = first, *b = second;
    int order = compare_places(set, a, set, b);
    return order ? order : compare_numbers(a->entity, b->entity);
}

static bool add_mentions(SmMentionSet *set, const SmSource *source, const GArray *mentions,
                         GError **error) {
    for (guint i = 0; i < mentions->len; i++) {
        const SmSourceMention *given = &g_array_index(mentions, SmSourceMention, i);
        SmSpan nodes = {(given->words.start + 1) * SM_NODES_PER_WORD,
                        given->words.end * SM_NODES_PER_WORD + 1};
        Mention mention = {given->entity, 0, set->pieces->len, MAX(given->n_pieces, 1)};
        const SmSpan *pieces =
            given->n_pieces ? &g_array_index(source->pieces, SmSpan, given->first_piece) : &nodes;
        g_array_append_vals(set->pieces, pieces, mention.n_pieces);
        bool is_one_node = mention.n_pieces == 1 && pieces->end - pieces->start == 1;
        if (set->by_head && (mention.head = is_one_node ? pieces->start : given->head_node) < 0)
            return sm_bad_input(error,
                                "%s:%zu: the mention has no head; --match head needs CoNLL-U with "
                                "trees, or with the field 'head' in global.Entity",
                                source->path, given->line);
        g_array_append_val(set->mentions, mention);
    }
    return true;
}

/* The mentions are in the order of compare_mentions. */
static void remove_repeats(SmMentionSet *set) {
    guint n_kept = 0;
    for (guint i = 0; i < set->mentions->len; i++)
        if (n_kept == 0 ||
            compare_places(set, mention_at(set, n_kept - 1), set, mention_at(set, i)))
            *mention_at(set, n_kept++) = *mention_at(set, i);
    g_array_set_size(set->mentions, n_kept);
}

/* In that order too. An entity that has one mention twice is still a singleton. */
static void remove_singletons(SmMentionSet *set, guint n_entities) {
    g_autofree guint *sizes = g_new0(guint, n_entities + 1);
    for (guint i = 0; i < set->mentions->len; i++)
        if (i == 0 || compare_mentions(mention_at(set, i - 1), mention_at(set, i), set))
            sizes[mention_at(set, i)->entity]++;
    guint n_kept = 0;
    for (guint i = 0; i < set->mentions->len; i++)
        if (sizes[mention_at(set, i)->entity] > 1)
            *mention_at(set, n_kept++) = *mention_at(set, i);
    g_array_set_size(set->mentions, n_kept);
}

SmMentionSet *sm_mention_set_new(const SmSource *source, SmMatching matching, GError **error) {
    g_autoptr(SmMentionSet) set = g_new(SmMentionSet, 1);
    *set = (SmMentionSet){g_array_new(FALSE, FALSE, sizeof(Mention)),
                          g_array_new(FALSE, FALSE, sizeof(SmSpan)), matching.by_head};
    if (!add_mentions(set, source, source->mentions, error) ||
        !add_mentions(set, source, source->zeros, error))
        return NULL;
    g_array_sort_with_data(set->mentions, compare_mentions, set);
    if (matching.without_singletons)
        remove_singletons(set, g_hash_table_size(source->entities));
    remove_repeats(set);
    for (guint i = MAX_PER_HEAD; set->by_head && i < set->mentions->len; i++)
        if (mention_at(set, i)->head == mention_at(set, i - MAX_PER_HEAD)->head) {
            sm_bad_input(error, "%s: document '%s' has more than %d mentions with one head",
                         source->path, source->name, MAX_PER_HEAD);
            return NULL;
        }
    return g_steal_pointer(&set);
}

/* The words that both cover; the pieces of each are in order. */
static int32_t count_shared(const SmMentionSet *a_set, const Mention *a, const SmMentionSet *b_set,
                            const Mention *b) {
    int32_t n_words = 0;
    for (guint i = 0, j = 0; i < a->n_pieces && j < b->n_pieces;) {
        SmSpan x = piece_of(a_set, a, i), y = piece_of(b_set, b, j);
        int32_t start = MAX(x.start, y.start), end = MIN(x.end, y.end);
        if (start < end)
            n_words += (end - 1) / SM_NODES_PER_WORD - (start - 1) / SM_NODES_PER_WORD;
        *(x.end < y.end ? &i : &j) += 1;
    }
    return n_words;
}

/* `partners` has, for each mention of the response, the index of the key's or -1. */
static void align_equals(const SmMentionSet *key, const SmMentionSet *response, int32_t *partners,
                         bool *is_taken) {
    for (guint r = 0, k = 0; r < response->mentions->len; r++) {
        int order = -1;
        while (k < key->mentions->len && (order = compare_places(key, mention_at(key, k), response,
                                                                 mention_at(response, r))) < 0)
            k++;
        partners[r] = order == 0 ? (int32_t)k : -1;
        if (order == 0)
            is_taken[k] = true;
    }
}

/* Of the mentions left with one head, the pairs that cover the most of their key mentions. */
static void align_heads(const SmMentionSet *key, const SmMentionSet *response, int32_t *partners,
                        const bool *is_taken) {
    g_autoptr(GArray) edges = g_array_new(FALSE, FALSE, sizeof(SmEdge));
    guint n_responses = response->mentions->len;
    for (guint k = 0, first = 0; k < key->mentions->len; k++) {
        const Mention *gold = mention_at(key, k);
        while (first < n_responses && mention_at(response, first)->head < gold->head)
            first++;
        for (guint r = first; r < n_responses && mention_at(response, r)->head == gold->head; r++) {
            if (is_taken[k] || partners[r] >= 0)
                continue;
            /* The head may be an empty node, which both cover all the same. */
            int32_t n_empty = gold->head % SM_NODES_PER_WORD != 0;
            double n_shared = n_empty + count_shared(key, gold, response, mention_at(response, r));
            SmEdge edge = {k, r, n_shared / MAX(n_empty + count_shared(key, gold, key, gold), 1)};
            g_array_append_val(edges, edge);
        }
    }
    g_autofree bool *is_chosen = g_new0(bool, edges->len + 1);
    const SmEdge *list = (const void *)edges->data;
    sm_assignment_choose(list, edges->len, key->mentions->len, n_responses, is_chosen);
    for (guint i = 0; i < edges->len; i++)
        if (is_chosen[i])
            partners[list[i].column] = (int32_t)list[i].row;
}

/* Mentions that match get one number, which stands in for a span. */
static void add_member(GArray *members, int32_t number, const Mention *mention) {
    g_array_append_val(members, ((SmMember){{number, number + 1}, mention->entity}));
}

SmClusterCounts sm_mention_sets_count(const SmMentionSet *key, const SmMentionSet *response) {
    guint n_keys = key->mentions->len, n_responses = response ? response->mentions->len : 0;
    g_autofree int32_t *partners = g_new0(int32_t, n_responses + 1);
    g_autofree bool *is_taken = g_new0(bool, n_keys + 1);
    if (response)
        align_equals(key, response, partners, is_taken);
    if (response && key->by_head)
        align_heads(key, response, partners, is_taken);
    g_autoptr(GArray) gold = g_array_new(FALSE, FALSE, sizeof(SmMember));
    g_autoptr(GArray) system = g_array_new(FALSE, FALSE, sizeof(SmMember));
    for (guint k = 0; k < n_keys; k++)
        add_member(gold, (int32_t)k, mention_at(key, k));
    for (guint r = 0; r < n_responses; r++)
        add_member(system, partners[r] >= 0 ? partners[r] : (int32_t)(n_keys + r),
                   mention_at(response, r));
    return sm_clusters_count(gold, system);
}
