/* A long window is cut into parts. In the forward pass a task is one head's queries of one part,
 * with all their keys. In the backward pass both the queries' and the keys' gradients are sums over
 * parts, so it goes in rounds: in round r, the queries of part i meet the keys of part i + r,
 * cyclically. No two tasks of a round write to the same place, and the order of the sums depends on
 * the window's length alone. */
#include "model/layers/attention.h"

#include "model/layers/row_blocks.h"
#include "model/layers/rows.h"

/* With so many threads, one head of a batch's longest window would outlast all other tasks. */
enum { MANY_THREADS = 32, SMALL_PART_TOKENS = 128 };

static size_t width_of(const SmAttention *attention) {
    return attention->n_heads * attention->head_size;
}

static size_t parts_in(const SmAttention *attention, size_t length) {
    return attention->part_tokens ? sm_divide_up(length, attention->part_tokens) : 1;
}

/* A fixed number of tiles asks for bits that do not depend on the threads. So does prediction. */
static SmAttention cut_for(const SmAttention *attention, const SmPass *pass) {
    SmAttention cut = *attention;
    if (pass->compute->n_threads >= MANY_THREADS && !pass->compute->n_tiles && pass->gradients)
        cut.part_tokens =
            cut.part_tokens ? MIN(cut.part_tokens, SMALL_PART_TOKENS) : SMALL_PART_TOKENS;
    return cut;
}

void sm_attention_reserve_scratch(SmAttention *attention, SmArena *arena, size_t max_length,
                                  int n_threads) {
    size_t longest = parts_in(attention, max_length) > 1 ? attention->part_tokens : max_length;
    attention->thread_scratch_floats =
        sm_round_up(sm_attention_scratch_floats(longest, attention->head_size), 16);
    attention->scratch =
        sm_arena_floats(arena, (size_t)n_threads * attention->thread_scratch_floats);
}

void sm_attention_reserve_sums(SmAttention *attention, SmArena *arena, SmWorkspaceLimits limits) {
    if (sm_activation_dtype(limits.precision) != SM_FP32 &&
        (parts_in(attention, limits.max_tokens) > 1 || limits.n_threads >= MANY_THREADS))
        attention->sums = sm_arena_floats(arena, limits.max_tokens * 3 * width_of(attention));
}

SmAttentionState sm_attention_reserve(const SmAttention *attention, SmArena *arena,
                                      size_t max_tokens, SmDtype dtype) {
    size_t width = width_of(attention);
    SmAttentionState state;
    state.qkv = sm_arena_values(arena, max_tokens * 3 * width, dtype);
    state.out = sm_arena_values(arena, max_tokens * width, dtype);
    state.log_sums = sm_arena_floats(arena, max_tokens * attention->n_heads);
    return state;
}

/* One part of one head of one window. */
typedef struct {
    SmAttentionHead head;
    size_t qkv_at, out_at;        /* where the head starts in those arrays */
    size_t length, part, n_parts; /* a shorter window than the longest may lack the part */
} Task;

static Task task_at(const SmAttention *attention, const SmMicroBatch *batch, SmAttentionState state,
                    SmDropout dropout, size_t index, size_t max_parts) {
    SmSequence window = sm_sequence_of(batch, index / max_parts / attention->n_heads);
    size_t head = index / max_parts % attention->n_heads, first = window.first;
    size_t width = width_of(attention), column = head * attention->head_size;
    size_t qkv_at = first * 3 * width + column, out_at = first * width + column;
    dropout.site += (uint32_t)head;
    return (Task){.head = {.size = attention->head_size,
                           .reach = attention->reach,
                           .q = sm_values_from(state.qkv, qkv_at),
                           .k = sm_values_from(state.qkv, qkv_at + width),
                           .v = sm_values_from(state.qkv, qkv_at + 2 * width),
                           .out = sm_values_from(state.out, out_at),
                           .qkv_stride = 3 * width,
                           .out_stride = width,
                           .log_sums = state.log_sums + head * batch->n_tokens + first,
                           .dropout = sm_dropout_from(dropout, first)},
                  .qkv_at = qkv_at,
                  .out_at = out_at,
                  .length = window.n_rows,
                  .part = index % max_parts,
                  .n_parts = parts_in(attention, window.n_rows)};
}

/* The parts are of equal length, so the tasks of a round take equally long. */
static SmSequence rows_of_part(const Task *task, size_t part) {
    size_t first = task->length * part / task->n_parts;
    return (SmSequence){first, task->length * (part + 1) / task->n_parts - first};
}

/* Half a part of keys, with their gradients and a block of scores, fits in a core's cache. */
static SmAttentionTile tile_of(const SmAttention *attention, const Task *task, SmSequence keys) {
    SmSequence queries = rows_of_part(task, task->part);
    return (SmAttentionTile){.queries = sm_within_reach(queries, keys, attention->reach),
                             .keys = sm_within_reach(keys, queries, attention->reach),
                             .block_keys =
                                 task->n_parts > 1 ? attention->part_tokens / 2 : task->length};
}

static float *own_scratch(const SmAttention *attention) {
    return attention->scratch + (size_t)omp_get_thread_num() * attention->thread_scratch_floats;
}

void sm_attention_forward(const SmAttention *layer, const SmPass *pass, const SmMicroBatch *batch,
                          SmAttentionState state, SmDropout dropout) {
    const SmAttention cut = cut_for(layer, pass), *attention = &cut;
    size_t max_parts = parts_in(attention, sm_longest_sequence(batch));
    sm_pass_enter(pass, SM_PHASE_ATTENTION_FORWARD);
#pragma omp parallel for schedule(dynamic) num_threads(pass->compute->n_threads)
    for (size_t i = 0; i < batch->n_examples * attention->n_heads * max_parts; i++) {
        Task task = task_at(attention, batch, state, dropout, i, max_parts);
        if (task.part >= task.n_parts)
            continue;
        SmAttentionTile tile = tile_of(attention, &task, (SmSequence){0, task.length});
        pass->compute->kernels->attention_forward(&task.head, &tile, own_scratch(attention));
    }
}

static void backward_task(const SmAttention *attention, const SmPass *pass, const Task *task,
                          size_t round, SmValues d_qkv, SmValues d_out) {
    if (task->part >= task->n_parts || round >= task->n_parts)
        return;
    SmAttentionTile tile =
        tile_of(attention, task, rows_of_part(task, (task->part + round) % task->n_parts));
    size_t width = width_of(attention);
    SmAttentionGradients d = {.out = sm_values_from(d_out, task->out_at),
                              .q = sm_values_from(d_qkv, task->qkv_at),
                              .k = sm_values_from(d_qkv, task->qkv_at + width),
                              .v = sm_values_from(d_qkv, task->qkv_at + 2 * width),
                              .accumulate = round > 0};
    if (tile.keys.n_rows > 0)
        pass->compute->kernels->attention_backward(&task->head, &tile, &d, own_scratch(attention));
}

void sm_attention_backward(const SmAttention *layer, const SmPass *pass, const SmMicroBatch *batch,
                           SmAttentionState state, SmDropout dropout, SmValues d_qkv,
                           SmValues d_out) {
    const SmAttention cut = cut_for(layer, pass), *attention = &cut;
    size_t max_parts = parts_in(attention, sm_longest_sequence(batch));
    bool rounds_last = max_parts > 1 && d_qkv.dtype != SM_FP32;
    SmValues sums = rounds_last ? sm_fp32(attention->sums) : d_qkv;
    sm_pass_enter(pass, SM_PHASE_ATTENTION_BACKWARD);
#pragma omp parallel num_threads(pass->compute->n_threads)
    for (size_t round = 0; round < max_parts; round++) {
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < batch->n_examples * attention->n_heads * max_parts; i++) {
            Task task = task_at(attention, batch, state, dropout, i, max_parts);
            backward_task(attention, pass, &task, round, sums, d_out);
        }
    }
    if (rounds_last)
        sm_rows_cast(pass, d_qkv, sums, batch->n_tokens, 3 * width_of(attention));
}
