/* analyze/cost/calibration.h - fit the counter model to measured runs, and validate it. */
#ifndef ANALYZE_COST_CALIBRATION_H
#define ANALYZE_COST_CALIBRATION_H

#include "analyze/cost/counter_model.h"
#include "analyze/cost/runs.h"

enum {
    MIN_FAMILIES = 5,          /* leaves as many as there are terms when one is left out */
    MIN_RUNS_FOR_INTERVAL = 19 /* the largest of fewer errors covers under 95% of new ones */
};

/* A validation with no runs stands for a formula whose counters were missing. */
struct calibration {
    struct counter_model model;
    struct validation soar_fitted, soar_published; /* for comparison */
};

/*
 * Fits each term set to the runs (struct measured_run) that have its counters, if they are of
 * MIN_FAMILIES or more. The latencies are those that the runs were measured at.
 */
struct calibration calibration_fit(const GArray *runs, double fast_latency_ns,
                                   double slow_latency_ns);

#endif
