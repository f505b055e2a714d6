/*
 * analyze/policies/parts/reclaimer.h - reclaim's choice: the least recently sampled page, except
 * that one with an unsampled access since it joined the queue is spared, and joins again.
 *
 * It may spare many for each that it takes. So it first draws only the accesses that a page has
 * through its neighbourhoods, which needs no memory by page, and then a suspect's own.
 */
#ifndef ANALYZE_POLICIES_PARTS_RECLAIMER_H
#define ANALYZE_POLICIES_PARTS_RECLAIMER_H

#include "analyze/policies/parts/stamped_queue.h"
#include "analyze/policies/parts/touches.h"

enum {
    MAX_SUSPECTS = 32
};

struct reclaimer {
    struct touches *touches;
    struct stamped_queue queue;

    /* The last search for suspects, which counted the entries from the front. */
    uint32_t suspects[MAX_SUSPECTS];
    uint32_t nr_suspects, next_suspect;
    uint32_t nr_searched, nr_passed;
};

/* It may hold as many pages as the fast tier. */
void reclaimer_init(struct reclaimer *reclaimer, struct touches *touches);
void reclaimer_release(struct reclaimer *reclaimer);

/* The page is resident, and not in the queue. */
void reclaimer_add(struct reclaimer *reclaimer, uint32_t page);

/* Takes the next victim from the queue, which is not empty. */
uint32_t reclaimer_take(struct reclaimer *reclaimer);

/* It draws ahead, so it must be told when time has passed or the touches have changed. */
static inline void reclaimer_start_afresh(struct reclaimer *reclaimer)
{
    reclaimer->nr_suspects = reclaimer->next_suspect = 0;
    reclaimer->nr_searched = reclaimer->nr_passed = 0;
}

/* The page is in the queue. */
static inline void reclaimer_remove(struct reclaimer *reclaimer, uint32_t page)
{
    stamped_queue_remove(&reclaimer->queue, reclaimer->touches->pages[page].ticket);
    reclaimer_start_afresh(reclaimer);
}

#endif
