/* analyze/policies/hindsight/repair.h - make a plan fit the capacity, and use the room left. */
#ifndef ANALYZE_POLICIES_HINDSIGHT_REPAIR_H
#define ANALYZE_POLICIES_HINDSIGHT_REPAIR_H

#include "analyze/policies/hindsight/problem.h"

/* `rent` has running sums, by which the chains that lose least give way first. */
void repair_plan(const struct problem *problem, const double *rent, uint8_t *plan);

#endif
