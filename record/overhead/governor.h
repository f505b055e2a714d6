/*
 * record/overhead/governor.h - choose how often to sample, to keep a recording within a budget.
 *
 * Overhead is the samples' cost inside the workload, as a share of its CPU time, plus the
 * recorder's own CPU time, as a share of that or of the elapsed time if it is longer.
 */
#ifndef RECORD_OVERHEAD_GOVERNOR_H
#define RECORD_OVERHEAD_GOVERNOR_H

#include <stdbool.h>
#include <stdint.h>

enum {
    NR_RUNGS = 4,
    RUNG_FACTOR = 4, /* from one rung's period to the next */
    THINNED_TOUCH_PERIOD = 64
};

/* Each since the start. */
struct spending {
    uint64_t elapsed_ns, workload_ns, recorder_ns;
    uint64_t nr_samples, nr_touches;
};

/* Starts zeroed, but for the first three. */
struct governor {
    double budget;              /* 0.01 for 1% */
    double sample_ns, touch_ns; /* what each costs the workload */

    uint32_t rung;
    bool thins_touches;

    struct spending last;
    double credit_ns; /* saved, or owed if negative */
};

/* Chooses the first rung, given the samples per nanosecond of CPU time on rung 0. */
void governor_start(struct governor *governor, double rate);

/* Chooses the rung, and whether to thin out first touches, for the time to come. */
void governor_update(struct governor *governor, const struct spending *spending);

/* Returns the overhead of that spending; NAN if the workload has not run. */
double governor_overhead(const struct governor *governor, const struct spending *spending);

#endif
