#include "analyze/cost/terms.h"

#include <math.h>

/* Unlike fmin and fmax, keeps a NAN. */
static double clamp(double value, double low, double high)
{
    return value < low ? low : value > high ? high : value;
}

/* Multiplexed counters cover different moments, so a raw share can lie outside 0 to 1. */
static double per_cycle(const struct counter_totals *totals, double count)
{
    const double cycles = totals->count[COUNTER_CYCLES];

    return cycles > 0 ? clamp(count / cycles, 0, 1) : NAN;
}

static void l3_stalls(const struct counter_totals *totals, double max_cycles_per_s, double *terms)
{
    (void)max_cycles_per_s;
    terms[0] = per_cycle(totals, totals->count[COUNTER_STALLS_L3_MISS]);
    terms[1] = terms[0] / counters_mlp(totals);
}

/*
 * Stores cost little until several cores compete for the slow tier's bandwidth. A load that stalls
 * past L1 but not past L2 is mostly waiting for a late prefetch, which hurts the more, the longer
 * reads take already.
 */
static void stalls(const struct counter_totals *totals, double max_cycles_per_s, double *terms)
{
    const double *count = totals->count;
    const double busy_ghz = clamp(counters_cycles_per_s(totals), 0, max_cycles_per_s) / 1e9;

    l3_stalls(totals, max_cycles_per_s, terms);
    terms[2] = per_cycle(totals, count[COUNTER_BOUND_ON_STORES]) * busy_ghz;
    terms[3] = per_cycle(totals, count[COUNTER_STALLS_L1D_MISS] - count[COUNTER_STALLS_L2_MISS]) *
               counters_read_latency(totals);
}

static void misses_mlp(const struct counter_totals *totals, double max_cycles_per_s, double *terms)
{
    (void)max_cycles_per_s;
    terms[0] = per_cycle(totals, totals->count[COUNTER_LLC_MISSES]) / counters_mlp(totals);
}

/* The denser the misses, the more they overlap: the root stands in for the unknown MLP. */
static void misses(const struct counter_totals *totals, double max_cycles_per_s, double *terms)
{
    (void)max_cycles_per_s;
    terms[0] = sqrt(per_cycle(totals, totals->count[COUNTER_LLC_MISSES]));
}

static void miss_rate(const struct counter_totals *totals, double max_cycles_per_s, double *terms)
{
    (void)max_cycles_per_s;
    terms[0] = sqrt(totals->count[COUNTER_LLC_MISSES] / (totals->seconds * 1e9));
}

/* clang-format off */
const struct term_set term_sets[NR_TERM_SETS] = {
    [TERMS_STALLS] = { "stalls", "L3-miss, store and prefetch stalls", true, 4,
        { "l3_stalls", "l3_stalls_per_mlp", "store_stalls_by_ghz", "prefetch_stalls_by_latency" },
        stalls },
    [TERMS_L3_STALLS] = { "l3_stalls", "L3-miss stalls and MLP", true, 2,
        { "l3_stalls", "l3_stalls_per_mlp" }, l3_stalls },
    [TERMS_MISSES_MLP] = { "misses_mlp", "L3 misses per cycle and MLP", false, 1,
        { "misses_per_mlp" }, misses_mlp },
    [TERMS_MISSES] = { "misses", "L3 misses per cycle", false, 1,
        { "root_of_misses" }, misses },
    [TERMS_MISS_RATE] = { "miss_rate", "L3 misses per second", false, 1,
        { "root_of_misses_per_ns" }, miss_rate },
};
/* clang-format on */

bool terms_evaluate(const struct term_set *set, const struct counter_totals *totals,
                    double max_cycles_per_s, double terms[MAX_TERMS])
{
    bool is_known = true;

    for (size_t i = 0; i < MAX_TERMS; i++)
        terms[i] = 0;
    set->evaluate(totals, max_cycles_per_s, terms);
    for (size_t i = 0; i < MAX_TERMS; i++)
        is_known = is_known && isfinite(terms[i]);
    return is_known;
}

double terms_sum(const double terms[MAX_TERMS], const double coefficients[MAX_TERMS])
{
    double sum = 0;

    for (size_t i = 0; i < MAX_TERMS; i++)
        sum += terms[i] * coefficients[i];
    return sum;
}
