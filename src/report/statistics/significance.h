/* Whether two groups of runs differ on one test set. docs/experiments.md gives the reasoning.
 *
 * A group is an array of SmTally, one for each seed, and its score is their mean. All tallies of a
 * test have one metric and the same units. Every test is two-sided. */
#pragma once
#include "report/statistics/tally.h"

typedef struct {
    uint64_t seed;
    size_t n_resamples; /* at least 2 */
    double alpha;       /* intervals cover 1 - alpha */
} SmTestOptions;

#define SM_DEFAULT_TEST_OPTIONS ((SmTestOptions){.seed = 1, .n_resamples = 10000, .alpha = 0.05})

/* With at most this many units that differ, the randomisation tries every swap. */
enum { SM_MAX_EXACT_UNITS = 16 };

typedef struct {
    double low, high;
} SmInterval;

/* With a single unit, whatever comes from the bootstrap is NAN, and `p` is 1. */
typedef struct {
    double difference; /* the system's score less the reference's */
    size_t n_units;    /* that count for the metric */
    size_t n_differing;

    /* About these very models, on other units: the seeds are held fixed. */
    double p_randomisation;
    bool is_exact;
    double bootstrap_error;
    SmInterval percentile_interval;

    /* About training again with other seeds, and testing on other units. */
    bool covers_seeds; /* false if a group has one run, whose seed is then held fixed */
    double standard_error, degrees, p_student;
    SmInterval interval;

    double p; /* the larger of the two, so a difference must pass both tests */
} SmSignificance;

SmSignificance sm_significance_test(const GPtrArray *reference, const GPtrArray *system,
                                    const SmTestOptions *options);

/* Holm's correction, in place. `family_size` is at least n; the tests beyond n count as p = 1. */
void sm_holm_correct(double *p_values, size_t n, size_t family_size);
