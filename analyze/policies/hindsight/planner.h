/* analyze/policies/hindsight/planner.h - a policy that studies, plans, and follows its plan. */
#ifndef ANALYZE_POLICIES_HINDSIGHT_PLANNER_H
#define ANALYZE_POLICIES_HINDSIGHT_PLANNER_H

#include "analyze/policies/hindsight/script.h"
#include "analyze/policies/hindsight/solution.h"

struct planner {
    struct script script; /* first, for its hooks */
    struct history history;
    uint32_t exact_limit;
    double unavoidable_ns; /* of accesses that the history is not told of */
    json_t *findings;
};

void planner_init(struct planner *planner, const struct tiering *tiering, uint32_t exact_limit,
                  uint32_t max_visits);

/*
 * Plans on a forecast if samples are held out, and on the samples themselves if not. Releases the
 * history. Returns the lower bound on the cost of those gains.
 */
double planner_plan(struct planner *planner, bool is_fixed);

/* Hooks for a policy whose state begins with its planner and comes from g_malloc. */
void planner_destroy(void *state);
void planner_explain(const void *state, json_t *findings);

#endif
