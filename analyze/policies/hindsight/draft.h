/* analyze/policies/hindsight/draft.h - turn the gains of a history's lives into a problem. */
#ifndef ANALYZE_POLICIES_HINDSIGHT_DRAFT_H
#define ANALYZE_POLICIES_HINDSIGHT_DRAFT_H

#include "analyze/policies/hindsight/history.h"

struct draft {
    const struct history *history;
    bool is_fixed; /* a life has one span, from its birth to its death */
    GArray *chains, *spans;
    double all_slow_ns;
};

void draft_init(struct draft *draft, const struct history *history, bool is_fixed);

/* The gains of the life `index` must come together, in order of time, over equal or disjoint
 * periods. */
void draft_add(struct draft *draft, uint32_t index, struct period period, double gain);

/* Adds the samples as they are. */
void draft_add_visits(struct draft *draft);

/* Ends the draft. The chains are shuffled, so that no tie goes by address or by arrival. */
struct problem draft_finish(struct draft *draft);

#endif
