#include "base/random.h"

#include <glib.h>
#include <math.h>

/* The output function of SplitMix64 (Steele, Lea and Flood, 2014). */
static uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
    return x ^ (x >> 31);
}

uint64_t sm_random(uint64_t key, uint64_t counter) {
    return mix(mix(key) + (counter + 1) * 0x9e3779b97f4a7c15u);
}

uint64_t sm_random_named(uint64_t key, const char *name) {
    for (; *name; name++)
        key = sm_random(key, (unsigned char)*name);
    return sm_random(key, 0);
}

double sm_random_uniform(uint64_t key, uint64_t counter) {
    return (double)(sm_random(key, counter) >> 11) * 0x1p-53;
}

double sm_random_normal(uint64_t key, uint64_t counter) {
    uint64_t pair = sm_random(key, counter);
    double radius = sqrt(-2 * log(1 - sm_random_uniform(pair, 0)));
    return radius * cos(2 * G_PI * sm_random_uniform(pair, 1));
}

/* A Feistel network permutes the next power of four; a value past n goes through it again. */
uint64_t sm_random_permute(uint64_t key, uint64_t index, uint64_t n) {
    enum { ROUNDS = 8 };
    g_assert(index < n);
    unsigned half_bits = MAX((g_bit_storage(n - 1) + 1) / 2, 2);
    uint64_t mask = ((uint64_t)1 << half_bits) - 1;
    do {
        uint64_t left = index >> half_bits, right = index & mask;
        for (uint64_t round = 0; round < ROUNDS; round++) {
            uint64_t next = left ^ (sm_random(key, right * ROUNDS + round) & mask);
            left = right;
            right = next;
        }
        index = left << half_bits | right;
    } while (index >= n);
    return index;
}
