/*
 * analyze/policies/hindsight/exact.h - the cheapest plan, as a minimum-cost flow.
 *
 * Each page frame of the fast tier is a unit of flow from the first slot to the last. It idles
 * along the slots, or turns off through the spans of a chain and comes back.
 */
#ifndef ANALYZE_POLICIES_HINDSIGHT_EXACT_H
#define ANALYZE_POLICIES_HINDSIGHT_EXACT_H

#include "analyze/policies/hindsight/problem.h"

/*
 * `rent` has running sums from which the search starts; they bear only on its speed. Costs are
 * rounded to 2^-48 of their sum. Returns false, with the plan as it was, after `max_steps`.
 */
bool exact_solve(const struct problem *problem, const double *rent, uint64_t max_steps,
                 uint8_t *plan);

#endif
