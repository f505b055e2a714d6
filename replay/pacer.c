#include "replay/pacer.h"

#include "common/base/units.h"

/* A workload that sleeps just short of a step is polled no faster than this. */
#define SHORTEST_CPU_PAUSE NS_PER_MS

const char *const pace_names[NR_PACES] = { "cpu", "wall" };

/* The next step's stamp and the present, on the clock that paces it. */
struct reading {
    uint64_t due, now;
    bool by_cpu;
};

static struct reading read_next(const struct pacer *pacer, struct progress now)
{
    const struct schedule_step *step =
        &g_array_index(pacer->schedule->steps, struct schedule_step, pacer->nr_taken);

    if (pacer->pace == PACE_CPU && step->cpu_ns != NOT_STAMPED)
        return (struct reading){ step->cpu_ns, now.cpu_ns, true };
    return (struct reading){ step->wall_ns, now.wall_ns, false };
}

bool pacer_take(struct pacer *pacer, struct progress now, uint32_t *step)
{
    if (pacer->nr_taken == pacer->schedule->steps->len)
        return false;

    const struct reading next = read_next(pacer, now);

    if (next.now < next.due)
        return false;
    pacer->largest_lag_ns = MAX(pacer->largest_lag_ns, next.now - next.due);
    pacer->nr_taken_by_cpu += next.by_cpu;
    *step = pacer->nr_taken++;
    return true;
}

uint64_t pacer_pause(const struct pacer *pacer, struct progress now)
{
    if (pacer->nr_taken == pacer->schedule->steps->len)
        return UINT64_MAX;

    const struct reading next = read_next(pacer, now);

    if (next.now >= next.due)
        return 0;
    return next.by_cpu ? MAX((next.due - next.now) / pacer->nr_cpus, SHORTEST_CPU_PAUSE)
                       : next.due - next.now;
}
