/* analyze/policies/parts/newcomers.h - which new pages may take the room that a policy frees. */
#ifndef ANALYZE_POLICIES_PARTS_NEWCOMERS_H
#define ANALYZE_POLICIES_PARTS_NEWCOMERS_H

#include "analyze/policies/tiering.h"

/*
 * Where a page arrives with its first sample, room that is kept free would make every such sample
 * a hit, though the page had long been there. So only the first pages are let in, as many as fit.
 */
static inline bool newcomer_may_be_fast(const struct tiering *tiering)
{
    return !tiering->only_sampled || tiering->nr_resident < tiering->capacity;
}

#endif
