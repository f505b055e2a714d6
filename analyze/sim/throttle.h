/* analyze/sim/throttle.h - Alto: hold promotions back while misses overlap enough to be cheap. */
#ifndef ANALYZE_SIM_THROTTLE_H
#define ANALYZE_SIM_THROTTLE_H

#include <stdbool.h>

#include "analyze/survey/intervals.h"

/* Starts zeroed, which allows everything. */
struct throttle {
    uint32_t refused_of_ten;
    uint32_t nr_requests;
    uint64_t decided;     /* the time of the last decision */
    double cycles, reads; /* AOL's two parts since then, up to a common factor */
};

/* Takes each interval once it is over, and decides anew every second. */
void throttle_observe(struct throttle *throttle, const struct interval *interval);

bool throttle_allows(struct throttle *throttle);

#endif
