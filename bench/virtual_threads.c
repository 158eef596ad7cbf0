/* Preloaded in place of libgomp's threads, this runs a team of any size on one core, and makes the
 * monotonic clock show what it would have taken with a core for each. A thread is a coroutine whose
 * CPU time is counted, and a region lasts as long as its slowest thread. Barriers cost nothing and
 * no thread waits for memory, so the time is a bound. bench/scaling.py uses it.
 *
 * It has only the entry points that GCC emits for spanmix's loops. */
#include "virtual_threads.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#pragma GCC visibility push(default)

enum { MAX_THREADS = 1024, STACK_BYTES = 1 << 20, MAX_LOOPS = 64 };
typedef unsigned long long Index;
typedef enum { RUNNING, AT_BARRIER, FINISHED } State;

typedef struct {
    ucontext_t context;
    double seconds; /* since the region began */
    State state;
    int n_loops; /* shared loops that it has entered */
} Thread;

typedef struct {
    Index next, end, step, chunk;
    bool is_guided;
} Loop;

static struct {
    Thread threads[MAX_THREADS], *current;
    Loop loops[MAX_LOOPS];
    int n_threads, n_loops;
    void (*body)(void *);
    void *data;
    ucontext_t scheduler;
    double saved_seconds; /* by all regions so far */
} team;

static double cpu_seconds(void) {
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved */
int clock_gettime(clockid_t clock, struct timespec *now) {
    if (clock != CLOCK_MONOTONIC)
        return (int)syscall(SYS_clock_gettime, clock, now);
    double seconds = cpu_seconds() - team.saved_seconds;
    now->tv_sec = (time_t)seconds;
    now->tv_nsec = (long)(1e9 * (seconds - (double)now->tv_sec));
    return 0;
}

void virtual_threads_spend(double seconds) {
    team.current->seconds += seconds;
}

static void yield(State state) {
    team.current->state = state;
    swapcontext(&team.current->context, &team.scheduler);
}

static void run_body(void) {
    team.body(team.data);
    yield(FINISHED);
}

/* The running thread that is furthest behind, or NULL. */
static Thread *earliest_thread(void) {
    Thread *earliest = NULL;
    for (Thread *each = team.threads; each < team.threads + team.n_threads; each++)
        if (each->state == RUNNING && (!earliest || each->seconds < earliest->seconds))
            earliest = each;
    return earliest;
}

/* Runs all threads to their next barrier or their end, and returns the time of the last. */
static double run_to_barrier(void) {
    double latest = 0;
    while ((team.current = earliest_thread())) {
        double before = cpu_seconds();
        swapcontext(&team.scheduler, &team.current->context);
        team.current->seconds += cpu_seconds() - before;
        latest = team.current->seconds > latest ? team.current->seconds : latest;
    }
    return latest;
}

static void start_thread(Thread *thread) {
    static char stacks[MAX_THREADS][STACK_BYTES];
    *thread = (Thread){.state = RUNNING};
    getcontext(&thread->context);
    thread->context.uc_stack =
        (stack_t){.ss_sp = stacks[thread - team.threads], .ss_size = STACK_BYTES};
    makecontext(&thread->context, run_body, 0);
}

void GOMP_parallel(void (*body)(void *), void *data, unsigned n_threads, unsigned flags) {
    (void)flags;
    if (team.current || n_threads > MAX_THREADS)
        abort();
    double began = cpu_seconds(), seconds;
    team.body = body;
    team.data = data;
    team.n_threads = n_threads ? (int)n_threads : 1;
    team.n_loops = 0;
    for (int i = 0; i < team.n_threads; i++)
        start_thread(&team.threads[i]);
    for (seconds = run_to_barrier(); team.threads[0].state != FINISHED; seconds = run_to_barrier())
        for (int i = 0; i < team.n_threads; i++) {
            team.threads[i].state = RUNNING;
            team.threads[i].seconds = seconds;
        }
    team.saved_seconds += cpu_seconds() - began - seconds;
}

void GOMP_barrier(void) {
    yield(AT_BARRIER);
}

int omp_get_thread_num(void) {
    return team.current ? (int)(team.current - team.threads) : 0;
}

int omp_get_num_threads(void) {
    return team.current ? team.n_threads : 1;
}

/* The next chunk goes to the thread that would be free first. */
static bool take_chunk(Index *start, Index *end) {
    yield(RUNNING);
    Loop *loop = &team.loops[team.current->n_loops - 1];
    if (loop->next >= loop->end)
        return false;
    Index n_left = (loop->end - loop->next + loop->step - 1) / loop->step;
    Index share = loop->is_guided ? (n_left - 1) / (Index)team.n_threads + 1 : 0;
    *start = loop->next;
    loop->next += (share > loop->chunk ? share : loop->chunk) * loop->step;
    *end = loop->next < loop->end ? loop->next : loop->end;
    return true;
}

static bool enter_loop(Loop loop, bool counts_up, Index *start, Index *end) {
    if (!counts_up || team.current->n_loops == MAX_LOOPS)
        abort();
    if (team.current->n_loops++ == team.n_loops)
        team.loops[team.n_loops++] = loop;
    return take_chunk(start, end);
}

bool GOMP_loop_ull_nonmonotonic_dynamic_start(bool counts_up, Index first, Index limit, Index step,
                                              Index chunk, Index *start, Index *end) {
    return enter_loop((Loop){first, limit, step, chunk, false}, counts_up, start, end);
}

bool GOMP_loop_ull_nonmonotonic_guided_start(bool counts_up, Index first, Index limit, Index step,
                                             Index chunk, Index *start, Index *end) {
    return enter_loop((Loop){first, limit, step, chunk, true}, counts_up, start, end);
}

bool GOMP_loop_ull_nonmonotonic_dynamic_next(Index *start, Index *end) {
    return take_chunk(start, end);
}

bool GOMP_loop_ull_nonmonotonic_guided_next(Index *start, Index *end) {
    return take_chunk(start, end);
}

void GOMP_loop_end(void) {
    yield(AT_BARRIER);
}

void GOMP_loop_end_nowait(void) {}
