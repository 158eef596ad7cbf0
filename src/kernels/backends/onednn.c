/* oneDNN 2.6 or 3, for AVX-512, bf16, VNNI and AMX. Each primitive is made for one thread and one
 * fixed shape, since run-time sizes would drop it to slower kernels. It only multiplies: scales and
 * post-ops differ between its versions, and finish_block does that work while the sums are in
 * cache. */
#include "kernels/backends/blas.h"

#ifdef SM_HAVE_ONEDNN
#include <dnnl.h>
#include <dnnl_debug.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

/* With shapes that it has accepted, it fails only for lack of memory, where GLib aborts too. */
#define CHECK(call) check(call, #call)
static void check(dnnl_status_t status, const char *call) {
    if (status != dnnl_success)
        g_error("oneDNN: %s: %s", call, dnnl_status2str(status));
}

/* Version 3 made descriptors opaque. These are the differences. */
#if DNNL_VERSION_MAJOR >= 3
typedef struct dnnl_memory_desc Layout;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, dnnl_memory_desc_destroy)

static Layout *layout_new(const dnnl_dims_t sizes, dnnl_data_type_t type, dnnl_format_tag_t tag) {
    Layout *layout;
    CHECK(dnnl_memory_desc_create_with_tag(&layout, 2, sizes, type, tag));
    return layout;
}

#define describe_matmul dnnl_matmul_primitive_desc_create
#else
typedef dnnl_memory_desc_t Layout;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, g_free)

static Layout *layout_new(const dnnl_dims_t sizes, dnnl_data_type_t type, dnnl_format_tag_t tag) {
    Layout *layout = g_new(Layout, 1);
    CHECK(dnnl_memory_desc_init_by_tag(layout, 2, sizes, type, tag));
    return layout;
}

static dnnl_status_t describe_matmul(dnnl_primitive_desc_t *description, dnnl_engine_t engine,
                                     const Layout *a, const Layout *b, const Layout *bias,
                                     const Layout *c, dnnl_primitive_attr_t attributes) {
    dnnl_matmul_desc_t matmul;
    CHECK(dnnl_matmul_desc_init(&matmul, a, b, bias, c));
    return dnnl_primitive_desc_create(description, &matmul, attributes, engine, NULL);
}
#endif

typedef enum { MULTIPLY, PACK, PACK_TRANSPOSED } Operation;

/* Without padding, so that its bytes can be compared. */
typedef struct {
    size_t operation, dtype, m, n, k;
} Key;

enum { MAX_ARGUMENTS = 4 };

typedef struct {
    Key key;
    dnnl_primitive_desc_t description;
    dnnl_primitive_t primitive; /* made when it first runs */
    int n_arguments;
    dnnl_exec_arg_t arguments[MAX_ARGUMENTS]; /* the scratchpad is the last */
} Primitive;

typedef struct {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_attr_t attributes;
    GHashTable *primitives;
    /* Our own, since oneDNN's ties a primitive to the thread that made it. */
    void *scratchpad;
    size_t scratchpad_bytes;
} State;

static guint hash_key(gconstpointer data) {
    const Key *key = data;
    return (guint)(((key->k * 521 + key->n) * 521 + key->m) * 3 + key->operation);
}

static gboolean keys_are_equal(gconstpointer a, gconstpointer b) {
    return memcmp(a, b, sizeof(Key)) == 0;
}

static void free_primitive(void *data) {
    Primitive *primitive = data;
    for (int i = 0; i < primitive->n_arguments; i++)
        dnnl_memory_destroy(primitive->arguments[i].memory);
    dnnl_primitive_destroy(primitive->primitive);
    dnnl_primitive_desc_destroy(primitive->description);
    g_free(primitive);
}

static void *start(void) {
    State *state = g_new0(State, 1);
    CHECK(dnnl_engine_create(&state->engine, dnnl_cpu, 0));
    CHECK(dnnl_stream_create(&state->stream, state->engine, dnnl_stream_default_flags));
    CHECK(dnnl_primitive_attr_create(&state->attributes));
    CHECK(dnnl_primitive_attr_set_scratchpad_mode(state->attributes, dnnl_scratchpad_mode_user));
    state->primitives = g_hash_table_new_full(hash_key, keys_are_equal, NULL, free_primitive);
    return state;
}

static void stop(void *data) {
    State *state = data;
    g_hash_table_unref(state->primitives);
    dnnl_primitive_attr_destroy(state->attributes);
    dnnl_stream_destroy(state->stream);
    dnnl_engine_destroy(state->engine);
    free(state->scratchpad);
    g_free(state);
}

static Layout *matrix_new(size_t n_rows, size_t n_columns, dnnl_data_type_t type,
                          dnnl_format_tag_t tag) {
    return layout_new((dnnl_dims_t){(dnnl_dim_t)n_rows, (dnnl_dim_t)n_columns}, type, tag);
}

static const struct {
    dnnl_data_type_t a, b, c;
} types[] = {[SM_FP32] = {dnnl_f32, dnnl_f32, dnnl_f32},
             [SM_BF16] = {dnnl_bf16, dnnl_bf16, dnnl_f32},
             [SM_INT8] = {dnnl_u8, dnnl_s8, dnnl_s32}};

static Primitive *find(State *state, Key key);

/* Whatever oneDNN likes for a whole block. Shorter ones must take the same. */
static const Layout *panel_layout(State *state, Key key) {
    Primitive *whole = find(state, (Key){MULTIPLY, key.dtype, SM_MAX_BLOCK_ROWS, key.n, key.k});
    return dnnl_primitive_desc_query_md(whole->description, dnnl_query_weights_md, 0);
}

static dnnl_primitive_desc_t describe(State *state, Key key) {
    dnnl_primitive_desc_t description;
    if (key.operation != MULTIPLY) {
        g_autoptr(Layout) plain =
            matrix_new(key.k, key.n, types[key.dtype].b, key.operation == PACK ? dnnl_ba : dnnl_ab);
        CHECK(dnnl_reorder_primitive_desc_create(&description, plain, state->engine,
                                                 panel_layout(state, key), state->engine,
                                                 state->attributes));
        return description;
    }
    g_autoptr(Layout) a = matrix_new(key.m, key.k, types[key.dtype].a, dnnl_ab);
    g_autoptr(Layout) any = matrix_new(key.k, key.n, types[key.dtype].b, dnnl_format_tag_any);
    g_autoptr(Layout) c = matrix_new(key.m, key.n, types[key.dtype].c, dnnl_ab);
    const Layout *b = key.m == SM_MAX_BLOCK_ROWS ? any : panel_layout(state, key);
    CHECK(describe_matmul(&description, state->engine, a, b, NULL, c, state->attributes));
    return description;
}

static Primitive *find(State *state, Key key) {
    Primitive *found = g_hash_table_lookup(state->primitives, &key);
    if (!found) {
        found = g_new(Primitive, 1);
        *found = (Primitive){key, .description = describe(state, key)};
        g_hash_table_insert(state->primitives, &found->key, found);
    }
    return found;
}

static const Layout *add_argument(const State *state, Primitive *primitive, int role,
                                  dnnl_query_t query) {
    const Layout *layout = dnnl_primitive_desc_query_md(primitive->description, query, 0);
    dnnl_exec_arg_t *argument = &primitive->arguments[primitive->n_arguments++];
    argument->arg = role;
    CHECK(dnnl_memory_create(&argument->memory, layout, state->engine, DNNL_MEMORY_NONE));
    return layout;
}

static void compile(State *state, Primitive *primitive) {
    CHECK(dnnl_primitive_create(&primitive->primitive, primitive->description));
    add_argument(state, primitive, DNNL_ARG_DST, dnnl_query_dst_md);
    add_argument(state, primitive, DNNL_ARG_SRC, dnnl_query_src_md);
    if (primitive->key.operation == MULTIPLY)
        add_argument(state, primitive, DNNL_ARG_WEIGHTS, dnnl_query_weights_md);
    size_t n_bytes = dnnl_memory_desc_get_size(
        add_argument(state, primitive, DNNL_ARG_SCRATCHPAD, dnnl_query_scratchpad_md));
    if (n_bytes <= state->scratchpad_bytes)
        return;
    free(state->scratchpad);
    state->scratchpad_bytes = n_bytes;
    if (posix_memalign(&state->scratchpad, 4096, n_bytes) != 0)
        check(dnnl_out_of_memory, "its scratchpad");
}

/* `weights` is NULL for packing. */
static void run(State *state, Key key, void *result, const void *source, const void *weights) {
    Primitive *primitive = find(state, key);
    if (!primitive->primitive)
        compile(state, primitive);
    const void *handles[MAX_ARGUMENTS] = {result, source, weights};
    handles[primitive->n_arguments - 1] = state->scratchpad;
    for (int i = 0; i < primitive->n_arguments; i++)
        CHECK(dnnl_memory_set_data_handle(primitive->arguments[i].memory, (void *)handles[i]));
    CHECK(dnnl_primitive_execute(primitive->primitive, state->stream, primitive->n_arguments,
                                 primitive->arguments));
    CHECK(dnnl_stream_wait(state->stream));
}

static size_t panel_bytes(void *state, SmBlock block) {
    return dnnl_memory_desc_get_size(
        panel_layout(state, (Key){MULTIPLY, block.dtype, 0, block.n, block.k}));
}

static void pack(void *state, SmBlock block, void *panel, const void *plain, bool is_transposed) {
    run(state, (Key){is_transposed ? PACK_TRANSPOSED : PACK, block.dtype, 0, block.n, block.k},
        panel, plain, NULL);
}

static void multiply(void *state, SmBlock block, void *c, const void *a, const void *panel,
                     G_GNUC_UNUSED void *scratch) {
    run(state, (Key){MULTIPLY, block.dtype, block.m, block.n, block.k}, c, a, panel);
}

/* An instruction set's value has the bits of all that it includes. It heeds ONEDNN_MAX_CPU_ISA. */
static bool may_use(dnnl_cpu_isa_t isa) {
    return (dnnl_get_effective_cpu_isa() & isa) == isa;
}

static bool lacks_vnni(void) {
    return !may_use(dnnl_cpu_isa_avx512_core_vnni) && !may_use(dnnl_cpu_isa_avx2_vnni);
}

static const SmBlockKernel blocks = {.name = "onednn",
                                     .block_rows = SM_MAX_BLOCK_ROWS,
                                     .row_unit = 16,
                                     .needs_small_groups = lacks_vnni,
                                     .start = start,
                                     .stop = stop,
                                     .panel_bytes = panel_bytes,
                                     .pack = pack,
                                     .multiply = multiply};

/* It would emulate bf16 on older AVX-512, but several times slower than the portable kernel. */
static const SmBlockKernel *blocks_for(SmDtype dtype) {
    return dtype != SM_BF16 || may_use(dnnl_cpu_isa_avx512_core_bf16) ? &blocks
                                                                      : &sm_blocks_portable;
}

static bool has_instructions_for(SmDtype dtype) {
    return dtype == SM_INT8 ? !lacks_vnni()
                            : may_use(dtype == SM_BF16 ? dnnl_cpu_isa_avx512_core_bf16
                                                       : dnnl_cpu_isa_avx512_core);
}

static char *describe_library(void) {
    const dnnl_version_t *version = dnnl_version();
    return g_strdup_printf("oneDNN %d.%d.%d on %s", version->major, version->minor, version->patch,
                           dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa()));
}

/* For matmuls with no weights to pack. OpenBLAS would use AVX2 on a CPU newer than itself. */
static void multiply_tile(const SmGemm *gemm, G_GNUC_UNUSED SmMatmulParts parts, SmTile tile,
                          G_GNUC_UNUSED float *scratch) {
    SmBlasCall call = sm_blas_begin_tile(gemm, tile);
    CHECK(dnnl_sgemm(call.a_form, call.b_form, call.m, call.n, call.k, 1, call.a, call.a_stride,
                     call.b, call.b_stride, call.beta, call.c, call.c_stride));
}

static bool has_terms(const SmGemm *gemm, G_GNUC_UNUSED size_t tile_rows,
                      G_GNUC_UNUSED size_t tile_columns) {
    return gemm->k > 0;
}

const SmBackend sm_backend_onednn = {.name = "onednn",
                                     .suits = has_terms,
                                     .fallback = &sm_backend_blas,
                                     .n_halves = 1,
                                     .row_unit = 8,
                                     .transposed_row_unit = 8,
                                     .multiply_tile = multiply_tile,
                                     .blocks_for = blocks_for,
                                     .excels_at = has_instructions_for,
                                     .describe = describe_library};
#endif
