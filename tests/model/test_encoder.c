/* Properties of a whole encoder that need no reference. */
#include "support/differences.h"
#include "support/models.h"

#include <math.h>

static const char *const heads[] = {"first", "second", NULL};
static const float RATE = 0.2f;

/* Its two heads differ. */
static SmReplica *two_headed(const char *model, SmReplicaOptions options) {
    SmReplica *replica = replica_of(fixture_path(model, NULL), heads, options);
    const SmParams *params = &replica->model->params;
    const SmTensor *second = sm_params_tensor(params, params->tensors->len - 2);
    for (size_t i = 0; i < second->size; i += 2)
        replica->weights[second->offset + i] *= -1;
    return replica;
}

static SmBatch *mixed_batch(int64_t step) {
    SmBatch *batch = fixture_batch(step);
    batch->examples[1].head = batch->examples[2].head = 1;
    SmWindow *window = &batch->examples[0].window;
    window->gold[window->n_gold++] = (SmTokenSpan){1, 2};
    return batch;
}

typedef struct {
    SmReplica *replica;
    const SmBatch *batch;
    float rate;
} Step;

static double evaluate(void *data) {
    const Step *step = data;
    return forward_backward(step->replica, step->batch, step->rate);
}

static void check_differences(const char *model, float rate) {
    describe_case("%s, dropout %g", model, rate);
    g_autoptr(SmReplica) replica = two_headed(model, (SmReplicaOptions){0});
    g_autoptr(SmBatch) batch = mixed_batch(2);
    const SmParams *params = &replica->model->params;
    Step step = {replica, batch, rate};
    evaluate(&step);
    const float *gradients = dense_gradients(replica);
    double worst = 0;
    for (size_t t = 0; t < params->tensors->len; t++) {
        const SmTensor *tensor = sm_params_tensor(params, t);
        if (!has_zero_gradient(params, t))
            worst = fmax(worst,
                         assert_gradient((Objective){evaluate, &step, 2e-3},
                                         replica->weights + tensor->offset,
                                         gradients + tensor->offset, tensor->size, tensor->name));
    }
    print_message("%s, dropout %g: worst relative error %.2g\n", model, rate, worst);
    release_arrays();
}

TEST(gradients_match_finite_differences) {
    check_differences("tiny-bert", 0);
    check_differences("tiny-bert", RATE);
    check_differences("tiny-electra", RATE);
    check_differences("tiny-distilbert", RATE);
    check_differences("tiny-modernbert", RATE);
    check_differences("tiny-modernbert-4", RATE);
}

static SmBatch window_alone(const SmBatch *batch, size_t index, SmExample *example) {
    *example = batch->examples[index];
    SmBatch alone = {.max_length = batch->max_length,
                     .n_examples = 1,
                     .n_tokens = (size_t)example->window.n_tokens,
                     .examples = example,
                     .tokens = batch->tokens + example->first_token};
    example->first_token = 0;
    return alone;
}

static void check_batch_mates(const char *model) {
    g_autoptr(SmReplica) replica = two_headed(model, (SmReplicaOptions){0});
    g_autoptr(SmBatch) batch = mixed_batch(1);
    const SmParams *params = &replica->model->params;
    const float *logits = predict_batch(replica, batch);
    double mean_loss = 0, *mean = zero_doubles(params->size), n = (double)batch->n_examples;
    for (size_t i = 0; i < batch->n_examples; i++) {
        describe_case("window %zu", i);
        SmExample example;
        SmBatch alone = window_alone(batch, i, &example);
        size_t n_logits = 2 * alone.n_tokens;
        assert_close(logits + 2 * batch->examples[i].first_token,
                     as_doubles(predict_batch(replica, &alone), n_logits), n_logits, 1e-5,
                     "logits");
        mean_loss += forward_backward(replica, &alone, RATE) / n;
        const float *gradients = dense_gradients(replica);
        for (size_t j = 0; j < params->size; j++)
            mean[j] += gradients[j] / n;
    }
    describe_case("all windows");
    assert_within(forward_backward(replica, batch, RATE), mean_loss, 1e-5, "the loss");
    const float *gradients = dense_gradients(replica);
    for (size_t t = 0; t < params->tensors->len; t++) {
        const SmTensor *tensor = sm_params_tensor(params, t);
        if (!has_zero_gradient(params, t))
            assert_close(gradients + tensor->offset, mean + tensor->offset, tensor->size, 2e-5,
                         tensor->name);
    }
    release_arrays();
}

TEST(a_window_does_not_depend_on_its_batch_mates) {
    check_batch_mates("tiny-bert");
    check_batch_mates("tiny-modernbert");
}

static void check_threads(const char *model, const SmBatch *batch, SmReplicaOptions options) {
    static const int thread_counts[] = {5, 2, 1};
    const float *first = NULL;
    double first_loss = 0;
    options.n_tiles = 6;
    for (size_t i = 0; i < G_N_ELEMENTS(thread_counts); i++) {
        options.n_threads = thread_counts[i];
        g_autoptr(SmReplica) replica = two_headed(model, options);
        double loss = forward_backward(replica, batch, RATE);
        const float *gradients = dense_gradients(replica);
        if (!first) {
            first = gradients;
            first_loss = loss;
            continue;
        }
        assert_within(loss, first_loss, 0, "the loss");
        assert_memory_equal(gradients, first, replica->model->params.size * sizeof *first);
    }
    release_arrays();
}

TEST(fixed_tiles_give_the_same_bits_on_any_number_of_threads) {
    g_autoptr(SmBatch) batch = mixed_batch(1);
    g_autoptr(SmBatch) one_long = long_batch();
    check_threads("tiny-bert", batch, (SmReplicaOptions){.micro_batch_tokens = 70});
    check_threads("tiny-modernbert", one_long,
                  (SmReplicaOptions){.max_length = FIXTURE_LONG_LENGTH});
}

static float *forward(SmReplica *replica, const SmBatch *batch, bool trains, float rate) {
    SmMicroBatch micro_batch = {.n_examples = batch->n_examples,
                                .n_tokens = batch->n_tokens,
                                .examples = batch->examples,
                                .tokens = batch->tokens};
    SmPass pass = {.compute = replica->compute,
                   .weights = replica->weights,
                   .packed = replica->packed,
                   .gradients = trains ? replica->gradients : NULL,
                   .dropout = rate};
    float *logits = nan_floats(2 * batch->n_tokens);
    sm_model_forward(replica->model, replica->workspace, &pass, &micro_batch, logits);
    return logits;
}

static void check_forward_passes(const char *model) {
    g_autoptr(SmReplica) replica = two_headed(model, (SmReplicaOptions){0});
    g_autoptr(SmBatch) batch = mixed_batch(1);
    size_t n_bytes = 2 * batch->n_tokens * sizeof(float);
    const float *plain = forward(replica, batch, true, 0);
    assert_memory_equal(forward(replica, batch, false, RATE), plain, n_bytes);

    const float *dropped = forward(replica, batch, true, 0.1f);
    assert_memory_not_equal(dropped, plain, n_bytes);
    assert_memory_equal(forward(replica, batch, true, -1), dropped,
                        n_bytes); /* the config's rate */
    batch->examples[0].dropout_key++;
    assert_memory_not_equal(forward(replica, batch, true, 0.1f), dropped, n_bytes);
    release_arrays();
}

TEST(a_pass_without_gradients_is_one_without_dropout) {
    check_forward_passes("tiny-bert");
    check_forward_passes("tiny-electra");
    check_forward_passes("tiny-distilbert");
    check_forward_passes("tiny-modernbert");
}

TEST(local_attention_costs_its_reach_and_no_scratch_grows_with_the_square) {
    g_autoptr(SmModelFolder) folder =
        sm_model_folder_open(fixture_path("tiny-modernbert", NULL), NULL);
    g_autoptr(SmModel) model = sm_model_new(folder->config, heads, NULL);
    SmCost cost = model->encoder->cost;
    double pair = 4 * 12; /* in one layer; two of the three are local, and see 17 tokens */
    assert_within(sm_cost_of_window(cost, 10), 10 * (cost.per_token + 3 * pair * 10), 0, "short");
    assert_within(sm_cost_of_window(cost, 8192), 8192 * (cost.per_token + pair * (8192 + 2 * 17)),
                  0, "long");
    SmWorkspaceLimits half = {4096, 64, true, SM_FP32}, whole = {8192, 64, true, SM_FP32};
    assert_in_range(sm_workspace_bytes(model, whole) - sm_workspace_bytes(model, half), 1,
                    sizeof(float) * 4096 * 1000);
    SmWorkspaceLimits keeping_all = {4095, 64, true, SM_FP32};
    assert_true(sm_workspace_bytes(model, half) < sm_workspace_bytes(model, keeping_all));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(a_window_does_not_depend_on_its_batch_mates),
        cmocka_unit_test(fixed_tiles_give_the_same_bits_on_any_number_of_threads),
        cmocka_unit_test(a_pass_without_gradients_is_one_without_dropout),
        cmocka_unit_test(local_attention_costs_its_reach_and_no_scratch_grows_with_the_square),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
