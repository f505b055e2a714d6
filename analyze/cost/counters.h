/* analyze/cost/counters.h - the hardware counters that a slowdown is predicted from. */
#ifndef ANALYZE_COST_COUNTERS_H
#define ANALYZE_COST_COUNTERS_H

enum counter_id {
    COUNTER_CYCLES,
    COUNTER_LLC_MISSES,
    COUNTER_STALLS_L3_MISS,
    COUNTER_STALLS_L2_MISS,
    COUNTER_STALLS_L1D_MISS,
    COUNTER_BOUND_ON_STORES,
    COUNTER_ORO_DEMAND_RD,
    COUNTER_ORO_CYCLES_WITH_DEMAND_RD,
    COUNTER_OFFCORE_DEMAND_RD,
    NR_COUNTERS
};

/* As in a trace; a table of runs puts "local_" before each. */
extern const char *const counter_names[NR_COUNTERS];

/* Over a whole run or any part of it, summed over threads and scaled for multiplexing. */
struct counter_totals {
    double count[NR_COUNTERS]; /* NAN if not counted */
    double seconds;            /* of wall time; NAN if unknown */
};

/* Returns totals with nothing known. */
struct counter_totals counters_unknown(void);

/* Each of these is NAN if a counter that it needs is. */

/* Demand reads in flight while there are any: at least 1, also without reads. */
double counters_mlp(const struct counter_totals *totals);

/* Cycles that a demand read is in flight; 0 without reads. */
double counters_read_latency(const struct counter_totals *totals);

/* Amortized offcore latency, which is latency / MLP, in cycles; 0 without reads. */
double counters_aol(const struct counter_totals *totals);

/* The clock rate times the number of busy cores. */
double counters_cycles_per_s(const struct counter_totals *totals);

#endif
