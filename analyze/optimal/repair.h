/* analyze/optimal/repair.h - make a plan fit the capacity, and use the room that it leaves. */
#ifndef ANALYZE_OPTIMAL_REPAIR_H
#define ANALYZE_OPTIMAL_REPAIR_H

#include "analyze/optimal/problem.h"

/* `rent` has running sums, by which the chains that lose least give way first. */
void repair_plan(const struct problem *problem, const double *rent, uint8_t *plan);

#endif
