/*
 * analyze/hotness/lru_curve.h - LRU's misses at every size, from Mattson's stack distances.
 *
 * This is classic demand paging over the scored samples: a first sight misses, a page without
 * samples takes no room, and no page is freed.
 */
#ifndef ANALYZE_HOTNESS_LRU_CURVE_H
#define ANALYZE_HOTNESS_LRU_CURVE_H

#include "analyze/memory/activity.h"

struct lru_misses {
    uint64_t samples;
    double weight;
};

enum {
    LRU_FANOUT = 16,
    LRU_MAX_LEVELS = 7 /* enough for 2^32 slots */
};

/*
 * Each sample takes the next slot, and frees its page's former one. The slots in use after that
 * one are the pages seen since. When the slots run out, those in use move to the front.
 */
struct lru_curve {
    uint32_t nr_pages, nr_seen;
    uint32_t nr_slots, last_slot; /* slots count from 1 */
    uint32_t *slot_of;            /* by page, or 0 */
    uint64_t *is_freed;           /* a bit for each slot */
    /* A tree over those words. Each node counts the freed slots under its earlier siblings. */
    uint32_t *freed_before[LRU_MAX_LEVELS];
    uint32_t nr_levels;
    struct lru_misses first_sights;
    /* By the number of other pages seen since; once finished, by size. */
    struct lru_misses *misses;
};

void lru_curve_init(struct lru_curve *curve, uint32_t nr_pages);
void lru_curve_take(struct lru_curve *curve, const struct activity *activities, size_t count);
void lru_curve_finish(struct lru_curve *curve);
void lru_curve_release(struct lru_curve *curve);

/* Of a finished curve, with room for so many pages. With none, every sample misses. */
struct lru_misses lru_curve_at(const struct lru_curve *curve, uint64_t nr_pages);

#endif
