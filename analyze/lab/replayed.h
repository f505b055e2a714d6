/* analyze/lab/replayed.h - measure the fast share of a run that pact-replay --record traced. */
#ifndef ANALYZE_LAB_REPLAYED_H
#define ANALYZE_LAB_REPLAYED_H

#include "analyze/survey/survey.h"

/*
 * Gives the report's `replay` object, or NULL for any other input. Returns 0, or -errno with diag
 * filled.
 */
int replayed_measure(json_t **replay, const struct survey *survey, struct diag *diag);

#endif
