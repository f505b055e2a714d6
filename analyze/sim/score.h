/* analyze/sim/score.h - the share of sample weight that the fast tier served, and how sure. */
#ifndef ANALYZE_SIM_SCORE_H
#define ANALYZE_SIM_SCORE_H

#include <stdbool.h>

#include "analyze/memory/activity.h"

/* A value and its 95% interval; all NAN if unknown. */
struct estimate {
    double value, low, high;
};

/* Starts zeroed. */
struct score {
    double total[NR_BLOCKS], fast[NR_BLOCKS];
    double squares; /* of the weights */
};

static inline void score_add(struct score *score, const struct activity *access, bool is_fast)
{
    score->total[access->block] += access->weight;
    score->fast[access->block] += access->weight * is_fast;
    score->squares += access->weight * access->weight;
}

double score_weight(const struct score *score);

/*
 * The interval is Wilson's, for the number of independent samples that would vary as much as
 * neighbouring blocks do, and never for more than there are. So bursts widen it, while a slow
 * drift, which is the run's own and no sampling error, hardly does.
 */
struct estimate score_share(const struct score *score);

#endif
