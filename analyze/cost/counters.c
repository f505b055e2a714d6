#include "analyze/cost/counters.h"

#include <math.h>
#include <stddef.h>

const char *const counter_names[NR_COUNTERS] = {
    [COUNTER_CYCLES] = "cycles",
    [COUNTER_LLC_MISSES] = "llc_misses",
    [COUNTER_STALLS_L3_MISS] = "stalls_l3_miss",
    [COUNTER_STALLS_L2_MISS] = "stalls_l2_miss",
    [COUNTER_STALLS_L1D_MISS] = "stalls_l1d_miss",
    [COUNTER_BOUND_ON_STORES] = "bound_on_stores",
    [COUNTER_ORO_DEMAND_RD] = "oro_demand_rd",
    [COUNTER_ORO_CYCLES_WITH_DEMAND_RD] = "oro_cycles_with_demand_rd",
    [COUNTER_OFFCORE_DEMAND_RD] = "offcore_demand_rd",
};

struct counter_totals counters_unknown(void)
{
    struct counter_totals totals = { .seconds = NAN };

    for (size_t i = 0; i < NR_COUNTERS; i++)
        totals.count[i] = NAN;
    return totals;
}

static double ratio(const struct counter_totals *totals, enum counter_id above,
                    enum counter_id below)
{
    if (isnan(totals->count[above]) || isnan(totals->count[below]))
        return NAN;
    return totals->count[below] > 0 ? totals->count[above] / totals->count[below] : 0;
}

double counters_mlp(const struct counter_totals *totals)
{
    const double mlp = ratio(totals, COUNTER_ORO_DEMAND_RD, COUNTER_ORO_CYCLES_WITH_DEMAND_RD);

    return mlp < 1 ? 1 : mlp;
}

double counters_read_latency(const struct counter_totals *totals)
{
    return ratio(totals, COUNTER_ORO_DEMAND_RD, COUNTER_OFFCORE_DEMAND_RD);
}

double counters_aol(const struct counter_totals *totals)
{
    return ratio(totals, COUNTER_ORO_CYCLES_WITH_DEMAND_RD, COUNTER_OFFCORE_DEMAND_RD);
}

double counters_cycles_per_s(const struct counter_totals *totals)
{
    return totals->seconds > 0 ? totals->count[COUNTER_CYCLES] / totals->seconds : NAN;
}
