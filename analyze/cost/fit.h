/* analyze/cost/fit.h - least absolute deviations, with coefficients that are not negative. */
#ifndef ANALYZE_COST_FIT_H
#define ANALYZE_COST_FIT_H

#include "analyze/cost/terms.h"

struct fit_point {
    double terms[MAX_TERMS];
    double target;
};

/*
 * Minimises the sum of |terms . coefficients - target|, and returns it. A term that is 0 at every
 * point gets 0. The minimum is exact but for changing each target by up to 1e-10.
 */
double fit_least_absolute(const struct fit_point *points, size_t nr_points,
                          double coefficients[MAX_TERMS]);

#endif
