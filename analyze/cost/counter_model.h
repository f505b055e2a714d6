/* analyze/cost/counter_model.h - the slowdown with all memory slow, from counters of a fast run. */
#ifndef ANALYZE_COST_COUNTER_MODEL_H
#define ANALYZE_COST_COUNTER_MODEL_H

#include <stdint.h>

#include "analyze/cost/terms.h"
#include "common/stats/estimate.h"

/* A prediction p errs in proportion to p plus this. */
#define ERROR_FLOOR 0.1

/* Errors on runs whose whole family was left out of the fit. 0.05 is 5 points. */
struct validation {
    uint32_t nr_runs, nr_families;
    double mean_error;
    double within_10_points; /* the share of runs */
    double spread;           /* 95% of errors are within spread * (p + ERROR_FLOOR) */
};

struct term_fit {
    bool is_fitted;
    double coefficients[MAX_TERMS]; /* in the order of the set's terms */
    struct validation validation;
};

/* What the calibration saw. */
struct calibrated_range {
    double fast_latency_ns, slow_latency_ns;
    double max_cycles_per_s, max_slowdown;
};

struct counter_model {
    struct calibrated_range range;
    struct term_fit fits[NR_TERM_SETS];
};

/* Fitted by --calibrate to 65 workloads on a Xeon Silver 4114 (docs/slowdown.md). */
extern const struct counter_model builtin_counter_model;

struct counter_prediction {
    struct estimate slowdown;   /* 0.05 is 5% */
    const struct term_set *set; /* NULL, with NANs, if the counters suffice for none */
    double scale;               /* applied for the latencies; only 1 is validated */
    bool is_extrapolated;       /* busier or slower than any run of the calibration */
};

/*
 * Predicts with the first fitted term set whose counters are known. They must have been counted
 * with all memory fast. Stalls scale with (slow - fast) / fast, and misses with slow - fast, each
 * against its value at calibration. The interval holds the validated error, scaled likewise; it
 * was validated on whole runs, not on windows.
 */
struct counter_prediction counter_model_predict(const struct counter_model *model,
                                                const struct counter_totals *totals,
                                                double fast_latency_ns, double slow_latency_ns);

#endif
