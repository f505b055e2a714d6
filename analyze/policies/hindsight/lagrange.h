/*
 * analyze/policies/hindsight/lagrange.h - replace the capacity by a rent on each slot.
 *
 * Under any rents that are not negative, the chains choose apart, and their costs, less the rent
 * of the whole tier, bound every feasible plan from below. The rents are found by the method of
 * multipliers: chains choose in turn, and a slot's rent follows its crowding as they do. That
 * settles ties, of which sample counts have many, and leaves a plan that nearly fits.
 */
#ifndef ANALYZE_POLICIES_HINDSIGHT_LAGRANGE_H
#define ANALYZE_POLICIES_HINDSIGHT_LAGRANGE_H

#include "analyze/policies/hindsight/problem.h"

/*
 * Returns the lower bound, and writes its nr_slots + 1 running sums of rent. `plan` starts empty
 * and may end over capacity. Stops early once that plan seems to be within `tolerance`, a share, of
 * the bound. Works best on chains in random order.
 */
double lagrange_solve(const struct problem *problem, double tolerance, double *rent, uint8_t *plan);

#endif
