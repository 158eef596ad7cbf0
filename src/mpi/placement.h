/* Gives each rank as many threads as it has CPUs to itself, and warns of a wasteful launch. */
#pragma once

/* Collective. Returns this rank's threads: `wanted` unless it is 0, then OMP_NUM_THREADS, then the
 * CPUs that the rank may use, divided among the ranks that share them. */
int sm_placement_choose_threads(int wanted);
