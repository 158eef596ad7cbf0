/* The kernels of DrQA and QANet against their equations in double precision. */
#include "support/kernels.h"

#include <math.h>

static const double TOLERANCE = 5e-6;
static const size_t widths[] = {1, 7, 16, 35};

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

enum { N_SEQUENCES = 8, N_ROWS = 33 };

/* Out of the rows' order, with ties, and more than one tile of them. */
static const SmSequence sequences[N_SEQUENCES] = {{10, 9}, {0, 6},  {19, 6}, {6, 4},
                                                  {25, 3}, {28, 3}, {31, 1}, {32, 1}};

typedef struct {
    size_t size;
    bool is_reversed;
    const float *weights, *d_out;
    double *z, *out; /* the gates' inputs, and the result */
} Lstm;

/* Returns the dot product of the result with d_out. */
static double run_lstm(const Lstm *lstm, SmSequence rows) {
    size_t size = lstm->size;
    double c[64] = {0}, zeros[64] = {0}, sum = 0;
    const double *h = zeros;
    for (size_t step = 0; step < rows.n_rows; step++) {
        size_t row = rows.first + (lstm->is_reversed ? rows.n_rows - 1 - step : step);
        for (size_t i = 0; i < size; i++) {
            double z[4];
            for (size_t g = 0; g < 4; g++) {
                z[g] = lstm->z[(4 * row + g) * size + i];
                for (size_t k = 0; k < size; k++)
                    z[g] += lstm->weights[(g * size + i) * size + k] * h[k];
            }
            c[i] = logistic(z[1]) * c[i] + logistic(z[0]) * tanh(z[2]);
            lstm->out[row * size + i] = logistic(z[3]) * tanh(c[i]);
            sum += lstm->out[row * size + i] * lstm->d_out[row * size + i];
        }
        h = lstm->out + row * size;
    }
    return sum;
}

static void check_lstm(const SmKernels *kernels, size_t size, bool is_reversed) {
    size_t n = N_ROWS * size;
    float *scratch = nan_floats(sm_lstm_scratch_floats(size)), *d_out = random_floats(n, 1);
    SmLstmRun run = {.size = size,
                     .is_reversed = is_reversed,
                     .n_sequences = N_SEQUENCES,
                     .sequences = sequences,
                     .weights = random_floats(4 * size * size, 0.3),
                     .gates = random_floats(4 * n, 1),
                     .cells = nan_floats(n),
                     .previous = nan_floats(n),
                     .out = nan_floats(n),
                     .out_stride = size};
    run.gates[0] = 300; /* saturated gates stay finite */
    run.gates[4 * size + 2 * size] = -300;
    Lstm lstm = {size,           is_reversed, run.weights, d_out, as_doubles(run.gates, 4 * n),
                 zero_doubles(n)};
    for (size_t s = 0; s < N_SEQUENCES; s++)
        run_lstm(&lstm, sequences[s]);
    kernels->lstm_forward(&run, scratch);
    assert_close(run.out, lstm.out, n, TOLERANCE, "the output");

    run.out = d_out;
    kernels->lstm_backward(&run, scratch);
    for (const SmSequence *rows = sequences; rows < sequences + N_SEQUENCES; rows++)
        for (size_t i = 4 * size * rows->first; i < 4 * size * (rows->first + rows->n_rows);
             i += size < 8 ? 1 : 23) {
            lstm.z[i] += 1e-5;
            double above = run_lstm(&lstm, *rows);
            lstm.z[i] -= 2e-5;
            assert_within(run.gates[i], (above - run_lstm(&lstm, *rows)) / 2e-5, TOLERANCE,
                          "a gate's gradient");
            lstm.z[i] += 1e-5;
        }
}

KERNEL_TEST(lstm_follows_its_equations_and_their_slopes) {
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(widths); i++) {
        describe_case("%s, size %zu, direction %zu", kernels->name, widths[i / 2], i % 2);
        check_lstm(kernels, widths[i / 2], i % 2);
    }
}

KERNEL_TEST(relu_and_highway_gates_follow_their_equations) {
    for (const size_t *n = widths; n < widths + G_N_ELEMENTS(widths); n++) {
        float *x = random_floats(*n, 1), *z = random_floats(2 * *n, 2), *d = random_floats(*n, 1);
        float *y = nan_floats(*n), *h = copy_floats(z, *n), *d_h = copy_floats(d, *n);
        double *new_y = zero_doubles(*n), *new_d = zero_doubles(*n), *new_z = zero_doubles(2 * *n);
        kernels->relu_forward(h, *n);
        kernels->relu_backward(d_h, h, *n);
        for (size_t i = 0; i < *n; i++) {
            assert_true(h[i] == fmaxf(z[i], 0) && d_h[i] == (z[i] > 0 ? d[i] : 0));
            double g = logistic(z[*n + i]);
            new_y[i] = g * x[i] + (1 - g) * h[i];
            new_d[i] = g * d[i];
            new_z[i] = (1 - g) * d_h[i];
            new_z[*n + i] = g * (1 - g) * (x[i] - h[i]) * d[i];
        }
        kernels->highway_forward(y, x, z, *n);
        kernels->highway_backward(d, x, z, *n);
        assert_close(y, new_y, *n, TOLERANCE, "y");
        assert_close(d, new_d, *n, TOLERANCE, "dx");
        assert_close(z, new_z, 2 * *n, TOLERANCE, "dz");
    }
}

KERNEL_TEST(a_branch_is_rectified_dropped_and_scaled) {
    static const float scales[] = {1, 0, 1.25f, 2, 1};
    for (size_t variant = 0; variant < 4 * G_N_ELEMENTS(widths); variant++) {
        size_t width = widths[variant / 4], n_rows = G_N_ELEMENTS(scales), n = n_rows * width;
        SmDropout dropout = {random_keys(n_rows), 3, variant & 1 ? 0.3f : 0};
        SmBranchRows rows = {n_rows, width, random_floats(n, 1), scales, variant & 2, dropout};
        const float *mask = dropout_mask(kernels, n_rows, width, dropout), *d = random_floats(n, 1);
        float *stream = random_floats(n, 1), *dx = nan_floats(n);
        double *new_stream = zero_doubles(n), *new_dx = zero_doubles(n);
        for (size_t i = 0; i < n; i++) {
            double slope = rows.rectifies && rows.x[i] <= 0 ? 0 : mask[i] * scales[i / width];
            new_stream[i] = stream[i] + slope * rows.x[i];
            new_dx[i] = slope * d[i];
        }
        kernels->branch_forward(&rows, stream);
        kernels->branch_backward(&rows, dx, d);
        assert_close(stream, new_stream, n, TOLERANCE, "the stream");
        for (size_t i = 0; i < n; i++)
            assert_within(dx[i], new_dx[i], TOLERANCE, "dx");
    }
}

static void check_convolution(const SmKernels *kernels, size_t n_rows, size_t width,
                              size_t n_taps) {
    size_t n = n_rows * width;
    const float *x = random_floats(n, 1), *taps = random_floats(n_taps * width, 1);
    float *y = nan_floats(n), *mirrored = nan_floats(n), *dots = random_floats(width, 1);
    double *new_y = zero_doubles(n), *new_mirrored = zero_doubles(n);
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n_taps; k++) {
            size_t from = i + k * width - n_taps / 2 * width; /* wraps round before the start */
            if (from < n) {
                new_y[i] += (double)taps[k * width + i % width] * x[from];
                new_mirrored[from] += (double)taps[k * width + i % width] * x[i];
            }
        }
    kernels->convolve(y, x, taps, n_rows, width, n_taps, false);
    kernels->convolve(mirrored, x, taps, n_rows, width, n_taps, true);
    assert_close(y, new_y, n, TOLERANCE, "y");
    assert_close(mirrored, new_mirrored, n, TOLERANCE, "the transpose");

    double *new_dots = as_doubles(dots, width);
    for (size_t i = 0; i < n; i++)
        new_dots[i % width] += (double)x[i] * y[i];
    kernels->add_column_dots(dots, x, y, n_rows, width);
    assert_close(dots, new_dots, width, TOLERANCE, "the columns' dot products");
}

KERNEL_TEST(convolutions_see_zeros_past_the_ends) {
    for (size_t w = 0; w < G_N_ELEMENTS(widths); w++)
        for (size_t n_rows = 1; n_rows < 12; n_rows += 2)
            for (size_t n_taps = 1; n_taps <= 7; n_taps += 6)
                check_convolution(kernels, n_rows, widths[w], n_taps);
}

KERNEL_TEST(characters_give_their_best_place) {
    enum { N_TAPS = 3, N_PLACES = 5 };
    static const uint8_t characters[N_PLACES + N_TAPS - 1] = {1, 255, 0, 1, 255, 0, 7};
    for (const size_t *n = widths; n < widths + G_N_ELEMENTS(widths); n++) {
        SmCharacterFilters filters = {N_TAPS, *n, random_floats(*n * N_TAPS * 256, 1),
                                      random_floats(*n, 3)};
        float *y = nan_floats(*n), *winners = nan_floats(*n);
        kernels->pool_characters(&filters, characters, N_PLACES, y, winners);
        for (size_t i = 0; i < *n; i++) {
            double best = 0, winner = -1;
            for (size_t place = 0; place < N_PLACES; place++) {
                double sum = filters.bias[i];
                for (size_t k = 0; k < N_TAPS; k++)
                    sum += filters.responses[((size_t)characters[place + k] * N_TAPS + k) * *n + i];
                winner = sum > best ? (double)place : winner;
                best = fmax(best, sum);
            }
            assert_within(y[i], best, TOLERANCE, "the response");
            assert_within(winners[i], winner, 0, "the place");
        }
    }
}

KERNEL_TEST(adamax_follows_its_equations) {
    const SmAdamStep step = {.gradient_scale = 0.5f,
                             .beta1 = 0.9f,
                             .beta2 = 0.8f,
                             .epsilon = 1e-2f,
                             .gain1 = 0.1f,
                             .step_size = 0.3f,
                             .l2 = 0.25f};
    for (const size_t *n = widths; n < widths + G_N_ELEMENTS(widths); n++) {
        float *weights = random_floats(*n, 1), *m = random_floats(*n, 1), *v = random_floats(*n, 1);
        const float *gradients = random_floats(*n, 2);
        double *new_weights = zero_doubles(*n), *new_v = zero_doubles(*n);
        for (size_t i = 0; i < *n; i++) {
            double g = 0.5 * gradients[i] + 0.25 * weights[i];
            new_v[i] = fmax(0.8 * v[i], fabs(g) + 1e-2);
            new_weights[i] = weights[i] - 0.3 * (0.9 * m[i] + 0.1 * g) / new_v[i];
        }
        kernels->adamax(weights, m, v, gradients, *n, &step);
        assert_close(v, new_v, *n, TOLERANCE, "v");
        assert_close(weights, new_weights, *n, TOLERANCE, "the weights");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lstm_follows_its_equations_and_their_slopes),
        cmocka_unit_test(relu_and_highway_gates_follow_their_equations),
        cmocka_unit_test(a_branch_is_rectified_dropped_and_scaled),
        cmocka_unit_test(convolutions_see_zeros_past_the_ends),
        cmocka_unit_test(characters_give_their_best_place),
        cmocka_unit_test(adamax_follows_its_equations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
