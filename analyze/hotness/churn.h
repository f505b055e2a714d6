/*
 * analyze/hotness/churn.h - how much of its traffic a slice's hot set loses in the next slice.
 *
 * A slice has eight parts of equal time. The even parts choose the hot set. The odd parts tell
 * what share of the weight it serves while nothing changes, which with thin samples is little.
 * Churn is how far its share in the next slice falls short of that, so noise alone gives none.
 */
#ifndef ANALYZE_HOTNESS_CHURN_H
#define ANALYZE_HOTNESS_CHURN_H

#include "analyze/hotness/slicing.h"
#include "analyze/memory/activity.h"

/* The hot set is the hottest pages with this share of the choosing weight, and their ties. */
#define CHURN_HOT_SHARE 0.8

/* From 0 to 1, with a 95% interval; all NAN where the samples cannot tell. */
struct churn_estimate {
    double value, low, high;
};

struct churn;

struct churn *churn_new(uint32_t nr_pages, struct slicing slicing);
void churn_take(struct churn *churn, const struct activity *activities, size_t count);
void churn_finish(struct churn *churn);
void churn_free(struct churn *churn);

/* From the slice before to this one. */
struct churn_estimate churn_into(const struct churn *churn, uint32_t slice);

/* Over all neighbouring slices together, which needs fewer samples in each. */
struct churn_estimate churn_overall(const struct churn *churn);

#endif
