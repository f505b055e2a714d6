#include "analyze/sim/pricing.h"

#include <math.h>

/* Only for weighing moves against accesses, where an input has no period. */
#define ASSUMED_PERIOD 1000.0

static double accesses_per_weight(const struct weighing *weighing,
                                  const struct machine_model *machine)
{
    static const char *const counting[] = { "misses", "loads", "stores", "ops", "events", NULL };

    if (weighing_is_time(weighing))
        return 1 / machine->fast_latency_ns;
    return weighing->unit && g_strv_contains(counting, weighing->unit) ? 1 : NAN;
}

/*
 * The timer cannot tell a cache hit from DRAM. At the low end every sample was a hit, which no
 * tier slows; at the high end even the samples without an address were waiting for memory.
 */
static void rest_on_timer(struct pricing *pricing, const struct survey *survey)
{
    const struct weighing *weighing = &survey->weighing;

    pricing->basis =
        "timer: share of user CPU time on slow pages x (latency ratio - 1), plus moves";
    pricing->base_ns = weighing->sampled.weight;
    pricing->least = 0;
    pricing->most = weighing->sampled.weight / weighing->scored.weight;
}

int pricing_init(struct pricing *pricing, const struct survey *survey,
                 const struct machine_model *machine, struct diag *diag G_GNUC_UNUSED)
{
    const struct tally *scored = &survey->weighing.scored;
    const double known = accesses_per_weight(&survey->weighing, machine);
    const double assumed =
        scored->count ? ASSUMED_PERIOD * (double)scored->count / scored->weight : 1;
    const struct interval whole = {
        0,
        UINT64_MAX,
        NAN,
        NAN,
        NAN,
        scored->weight,
        (isnan(known) ? assumed : known) * (machine->slow_latency_ns - machine->fast_latency_ns),
    };

    *pricing = (struct pricing){
        .machine = machine,
        .intervals = g_array_new(FALSE, FALSE, sizeof(struct interval)),
        .accesses_per_weight = known,
    };
    g_array_append_val(pricing->intervals, whole);
    if (weighing_is_time(&survey->weighing) && scored->count)
        rest_on_timer(pricing, survey);
    return 0;
}

void pricing_release(struct pricing *pricing)
{
    g_clear_pointer(&pricing->intervals, g_array_unref);
}

struct cost pricing_cost(const struct pricing *pricing, const struct outcome *outcome)
{
    const struct estimate share = outcome->fast_share;
    const double moves_ns = (double)(outcome->promotions + outcome->demotions) *
                            machine_move_ns(pricing->machine, outcome->page_size);
    struct cost cost = { .slowdown = { NAN, NAN, NAN } };
    double slow_ns = 0;

    for (guint i = 0; i < pricing->intervals->len; i++) {
        const struct served *served = &outcome->by_interval[i];
        const double all_ns =
            served->all * g_array_index(pricing->intervals, struct interval, i).price;

        cost.all_slow_ns += all_ns;
        slow_ns +=
            all_ns * (1 - (served->scored > 0 ? served->fast / served->scored : share.value));
    }
    cost.ns = slow_ns + moves_ns;
    if (!pricing->basis || isnan(cost.ns))
        return cost;

    const double least_ns = MAX(slow_ns - (share.high - share.value) * cost.all_slow_ns, 0);
    const double most_ns = slow_ns + (share.value - share.low) * cost.all_slow_ns;

    cost.slowdown = (struct estimate){ cost.ns / pricing->base_ns,
                                       (moves_ns + pricing->least * least_ns) / pricing->base_ns,
                                       (moves_ns + pricing->most * most_ns) / pricing->base_ns };
    return cost;
}
