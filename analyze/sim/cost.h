/* analyze/sim/cost.h - the modelled machine, and the slowdown that a placement would cause. */
#ifndef ANALYZE_SIM_COST_H
#define ANALYZE_SIM_COST_H

#include "analyze/sim/score.h"
#include "analyze/survey/census.h"

struct machine_model {
    double fast_latency_ns, slow_latency_ns;
    double small_move_ns, huge_move_ns; /* of 4 KiB and of 2 MiB */
};

/* Local DRAM and CXL. */
extern const struct machine_model default_machine;

struct slowdown {
    struct estimate estimate;
    const char *basis; /* NULL, with NANs, where there is nothing to rest on */
};

/* What a simulation came to. */
struct outcome {
    struct estimate fast_share;
    double scored_weight;
    uint64_t promotions, demotions;
    uint64_t page_size;
};

struct slowdown cost_slowdown(const struct machine_model *machine, const struct census *census,
                              const struct weighing *weighing, const struct outcome *outcome);

static inline double machine_latency_ratio(const struct machine_model *machine)
{
    return machine->slow_latency_ns / machine->fast_latency_ns;
}

#endif
