/* analyze/policies/hindsight/solution.h - solve a problem by the method that its size allows. */
#ifndef ANALYZE_POLICIES_HINDSIGHT_SOLUTION_H
#define ANALYZE_POLICIES_HINDSIGHT_SOLUTION_H

#include <jansson.h>

#include "analyze/policies/hindsight/problem.h"

struct solution {
    uint8_t *plan; /* within the capacity; free with g_free */
    bool is_exact;
    double cost_ns;
    double bound_ns; /* no plan costs less */
};

/* Tries the exact method on up to `exact_limit` spans, for a limited number of steps. */
struct solution solution_find(const struct problem *problem, uint32_t exact_limit);

/* Adds `method`, `schedule_ns` and `distance`. */
void solution_explain(const struct solution *solution, json_t *findings);

#endif
