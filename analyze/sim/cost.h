/* analyze/sim/cost.h - the modelled machine, and the slowdown that a placement would cause. */
#ifndef ANALYZE_SIM_COST_H
#define ANALYZE_SIM_COST_H

#include <stdint.h>

struct machine_model {
    double fast_latency_ns, slow_latency_ns;
    double small_move_ns, huge_move_ns; /* of 4 KiB and of 2 MiB */
};

/* Local DRAM and CXL. */
extern const struct machine_model default_machine;

double machine_move_ns(const struct machine_model *machine, uint64_t page_size);

static inline double machine_latency_ratio(const struct machine_model *machine)
{
    return machine->slow_latency_ns / machine->fast_latency_ns;
}

#endif
