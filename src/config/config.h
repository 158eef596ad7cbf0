/* A run's settings, read from its JSON config and checked. */
#pragma once
#include "config/schedule.h"
#include "kernels/compute.h"
#include "model/optimizer_type.h"
#include "text/kind.h"
#include "text/window.h"

typedef enum { SM_SPLIT_TRAIN, SM_SPLIT_DEV, SM_SPLIT_TEST, SM_N_SPLITS } SmSplit;
extern const char *const sm_split_names[SM_N_SPLITS];

typedef struct {
    const char *name;
    const SmKind *kind;
    const char *paths[SM_N_SPLITS]; /* absolute, or NULL */
    int64_t eval_limit;             /* or 0 */
} SmTask;

typedef struct {
    int task; /* -1 keeps the last model */
    const char *metric;
    int64_t patience; /* 0 never stops early */
} SmKeepBest;

enum { SM_BATCHES_MIXED, SM_BATCHES_SINGLE_TASK };
enum { SM_GOLD_FIRST, SM_GOLD_ALL };
enum { SM_HEADS_SHARED, SM_HEADS_PER_TASK };
enum { SM_DECAY_LINEAR, SM_DECAY_NONE };

/* A value of "encoder", and how that encoder is trained. */
typedef struct {
    const char *name;
    SmOptimizerType optimizer_type;
    bool reads_words, warms_up_by_logarithm;
    const char *defaults; /* JSON: the keys whose default differs from BERT's */
} SmTrainingDefaults;

/* A run without "stages" has one. */
typedef struct {
    SmSchedule schedule;
    int64_t steps; /* negative counts epochs instead */
    double epochs;
    int64_t batch_size;
    int batches, gold_spans;
    double answerless_share; /* of the windows without the answer, the share that a pass keeps */
    double learning_rate, warmup, weight_decay, clip_norm;
    double head_learning_rate; /* 0 when unset */
    int rate_decay;
    bool warms_up_by_logarithm;
    double dropout; /* negative keeps the model's */
    SmWindowing windowing;
    int64_t max_answer, passage_tokens;
    int64_t seed;
    int64_t eval_every, checkpoint_every; /* 0 means never */
    SmKeepBest keep_best;
} SmStage;

typedef struct {
    const char *model; /* an absolute folder, or a hub id */
    const SmTrainingDefaults *training;
    const char *word_vectors; /* absolute, or NULL */
    bool mark_tokens;
    int precision;           /* an SmPrecision */
    int gradient_precision;  /* an SmDtype: of the gradients between ranks */
    double weight_averaging; /* the decay, or 0 */
    size_t n_tasks, n_stages;
    SmTask tasks[SM_MAX_TASKS];
    const char *task_names[SM_MAX_TASKS + 1];          /* ends with NULL */
    const char *question_task_names[SM_MAX_TASKS + 1]; /* those that are no document tasks */
    const char *document_task_names[SM_MAX_TASKS + 1];
    size_t max_passage; /* in tokens, over all stages; 0 without document tasks */
    SmStage *stages;
    int heads;
    bool eval_at_start;

    bool reproducible;
    int64_t reproducible_chunks, reproducible_tiles, chunk_tokens;

    /* These may change when a run resumes. The first two are 0 when unset. */
    int64_t threads;
    double time_budget, timeout;
    int64_t keep_checkpoints;

    cJSON *resolved; /* every setting; it is itself a config, and owns the strings above */
} SmConfig;

/* Adds defaults to `json`, but keeps no part of it. Paths start from `folder`, which is absolute.
 */
SmConfig *sm_config_new(cJSON *json, const char *folder, GError **error);

/* `assignments` are --set's, and end with NULL; the array may be NULL. */
SmConfig *sm_config_read(const char *path, const char *const *assignments, GError **error);
void sm_config_free(SmConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmConfig, sm_config_free)

/* Applies one "KEY=VALUE". Setting "epochs" removes the "steps" beside it, which would win. */
bool sm_config_assign(cJSON *json, const char *assignment, GError **error);

enum { SM_CONFIG_VERSION = 1 };

/* The largest over all stages. */
size_t sm_config_max_length(const SmConfig *config);
size_t sm_config_max_batch(const SmConfig *config);
size_t sm_config_max_example(const SmConfig *config); /* a window or a passage, in tokens */

/* A step's micro-batches are a multiple of this, whatever the ranks; 0 unless the run is
 * reproducible. */
size_t sm_config_fixed_micro_batches(const SmConfig *config);

bool sm_config_keeps_best(const SmConfig *config);         /* in any stage */
bool sm_config_draws(const SmConfig *config, size_t task); /* likewise */

/* The names of the span heads, as sm_model_new takes them, and the one that a task uses; or for
 * a document task, its place among those. */
const char *const *sm_config_heads(const SmConfig *config);
int32_t sm_config_head_of(const SmConfig *config, size_t task);

/* The rate of a stage's step, counted from 1: warm-up, then any linear decay to 0. */
double sm_stage_learning_rate(const SmStage *stage, int64_t step, int64_t n_steps);

/* The same for the heads. Where it is unset, only the document head has a rate of its own. */
double sm_stage_head_learning_rate(const SmStage *stage, int64_t step, int64_t n_steps);
