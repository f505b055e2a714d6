/*
 * analyze/policies/parts/recency.h - a set of pages in the order of their last use.
 *
 * Uses are written to a log, and a bit tells whether each may still be its page's last. Unlike a
 * linked list, a use thus touches no neighbour. A full log is closed up.
 */
#ifndef ANALYZE_POLICIES_PARTS_RECENCY_H
#define ANALYZE_POLICIES_PARTS_RECENCY_H

#include "analyze/policies/tiering.h"

enum {
    NR_SUPERSEDED = 16
};

struct recency {
    const uint8_t *tier;
    uint32_t *position; /* by page: of its last use in the log, or 0 */
    uint32_t *log;      /* pages, from position 1 on */
    uint64_t *is_last;  /* a bit for each position; that of 0 is clear */
    /* The positions that the latest uses replaced: their bits stay set while they are fetched. */
    uint32_t superseded[NR_SUPERSEDED];
    uint32_t oldest_word;  /* of `is_last`: the earlier ones are 0 */
    uint32_t fetched_word; /* the pages of the earlier ones have been prefetched */
    uint32_t end, room;
};

/* The set may hold as many pages as the fast tier. */
void recency_init(struct recency *recency, const struct tiering *tiering);
void recency_release(struct recency *recency);

/* For recency_use. */
void recency_close_up(struct recency *recency);

/* Returns the least recently used page, or NO_INDEX. */
uint32_t recency_oldest(struct recency *recency);

static inline void recency_strike(struct recency *recency, uint32_t at)
{
    recency->is_last[at / 64] &= ~(UINT64_C(1) << at % 64);
}

/* The page need not be in the set. */
static inline void recency_remove(struct recency *recency, uint32_t page)
{
    recency_strike(recency, recency->position[page]);
    recency->position[page] = 0;
}

/* Adds the page, or makes it the most recent. */
static inline void recency_use(struct recency *recency, uint32_t page)
{
    if (recency->end == recency->room)
        recency_close_up(recency);

    const uint32_t at = recency->end++, before = recency->position[page];

    __builtin_prefetch(&recency->is_last[before / 64]);
    recency_strike(recency, recency->superseded[at % NR_SUPERSEDED]);
    recency->superseded[at % NR_SUPERSEDED] = before;
    recency->position[page] = at;
    recency->log[at] = page;
    recency->is_last[at / 64] |= UINT64_C(1) << at % 64;
}

#endif
