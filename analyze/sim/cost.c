#include "analyze/sim/cost.h"

#include <math.h>

#include "common/base/units.h"

/* A page of any other size moves as the 4 KiB or 2 MiB pages that it is made of. */
static double move_ns(const struct machine_model *machine, uint64_t page_size)
{
    return page_size < 2 * MIB ? machine->small_move_ns * (double)page_size / (double)(4 * KIB)
                               : machine->huge_move_ns * (double)page_size / (double)(2 * MIB);
}

/*
 * The timer cannot tell a cache hit from DRAM. At the low end every sample was a hit, which no
 * tier slows; at the high end even the samples without an address were waiting for memory.
 */
struct slowdown cost_slowdown(const struct machine_model *machine, const struct census *census,
                              const struct weighing *weighing, const struct outcome *outcome)
{
    if (!weighing_is_time(weighing) || isnan(outcome->fast_share.value))
        return (struct slowdown){ .estimate = { NAN, NAN, NAN } };

    const double sampled_ns = weighing->sampled.weight;
    const double user_ns = sampled_ns * (1 + (double)census->lost / (double)census->samples);
    const double penalty = machine_latency_ratio(machine) - 1;
    const double moving = (double)(outcome->promotions + outcome->demotions) *
                          move_ns(machine, outcome->page_size) / user_ns;
    const double slow_time = (1 - outcome->fast_share.value) * outcome->scored_weight / sampled_ns;

    return (struct slowdown){
        .estimate = { moving + penalty * slow_time, moving,
                      moving + penalty * (1 - outcome->fast_share.low) },
        .basis = "timer: share of user CPU time on slow pages x (latency ratio - 1), plus moves",
    };
}
