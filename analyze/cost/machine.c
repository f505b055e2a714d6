#include "analyze/cost/machine.h"

#include <string.h>

#include "common/base/units.h"

/* Intel MLC on Ice Lake's local DRAM, which is idle at 89 ns. */
static const struct load_curve dram_curve = {
    .nr_points = 4,
    .points = { { 0.49, 110.0 / 89 },
                { 0.84, 154.0 / 89 },
                { 0.93, 185.0 / 89 },
                { 1, 264.0 / 89 } },
};

static struct machine_model dram_and(double slow_latency_ns, double slow_gb_per_s)
{
    return (struct machine_model){
        .fast_latency_ns = 90,
        .slow_latency_ns = slow_latency_ns,
        .small_move_ns = 2000,
        .huge_move_ns = 300000,
        .fast_gb_per_s = 176,
        .slow_gb_per_s = slow_gb_per_s,
        .fast_curve = dram_curve,
        .slow_curve = dram_curve,
        .counters = builtin_counter_model,
    };
}

struct machine_model machine_default(void)
{
    return dram_and(250, 25);
}

bool machine_preset(const char *name, struct machine_model *machine)
{
    if (strcmp(name, "cxl") == 0)
        *machine = machine_default();
    else if (strcmp(name, "remote-numa") == 0)
        *machine = dram_and(140, 56);
    else
        return false;
    return true;
}

double machine_move_ns(const struct machine_model *machine, uint64_t page_size)
{
    return page_size < HUGE_PAGE_SIZE
               ? machine->small_move_ns * (double)page_size / (double)(4 * KIB)
               : machine->huge_move_ns * (double)page_size / (double)HUGE_PAGE_SIZE;
}

struct tier_model machine_fast_tier(const struct machine_model *machine)
{
    return (struct tier_model){ machine->fast_latency_ns, machine->fast_gb_per_s * 1e9,
                                &machine->fast_curve };
}

struct tier_model machine_slow_tier(const struct machine_model *machine)
{
    return (struct tier_model){ machine->slow_latency_ns, machine->slow_gb_per_s * 1e9,
                                &machine->slow_curve };
}

double tier_loaded_latency_ns(struct tier_model tier, double bytes_per_s)
{
    const double load = bytes_per_s > 0 ? bytes_per_s / tier.peak_bytes_per_s : 0;
    struct load_point below = { 0, 1 };

    for (size_t i = 0; i < tier.curve->nr_points; i++) {
        const struct load_point above = tier.curve->points[i];

        if (load <= above.load) {
            const double part = (load - below.load) / (above.load - below.load);

            return tier.idle_latency_ns * (below.factor + part * (above.factor - below.factor));
        }
        below = above;
    }
    /* Little's law: at a fixed throughput, more requests in flight only wait longer. */
    return tier.idle_latency_ns * below.factor * load / below.load;
}
