/* replay/pacer.h - decide when each step of a schedule is due. */
#ifndef REPLAY_PACER_H
#define REPLAY_PACER_H

#include "common/schedule/schedule.h"

enum pace {
    PACE_CPU, /* where a step has a CPU time; else wall time */
    PACE_WALL,
    NR_PACES
};

extern const char *const pace_names[NR_PACES];

/* How far the workload has come since it began. */
struct progress {
    uint64_t wall_ns, cpu_ns;
};

/* Starts with the first three set and the rest zeroed. */
struct pacer {
    const struct schedule *schedule;
    enum pace pace;
    uint32_t nr_cpus; /* how much faster than the wall the CPU time can run */

    uint32_t nr_taken, nr_taken_by_cpu;
    uint64_t largest_lag_ns; /* from a step's stamp to its being taken, on that stamp's clock */
};

/* Takes the next step if it is due. */
bool pacer_take(struct pacer *pacer, struct progress now, uint32_t *step);

/* Returns the wall time to let pass before asking again; UINT64_MAX after the last step. */
uint64_t pacer_pause(const struct pacer *pacer, struct progress now);

#endif
