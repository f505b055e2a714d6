/*
 * analyze/policies/parts/page_queues.h - first-in, first-out queues that a page can leave early.
 *
 * A queue is a log of pages, and an entry counts while its page's ticket points to it. The ticket
 * lies in the policy's own record of the page, so changing queues touches nothing else at random.
 */
#ifndef ANALYZE_POLICIES_PARTS_PAGE_QUEUES_H
#define ANALYZE_POLICIES_PARTS_PAGE_QUEUES_H

#include <stddef.h>

#include "common/base/index.h"

/* The queues are numbered from 1. */
enum {
    NO_QUEUE
};

/* Starts zeroed. */
struct __attribute__((packed)) ticket {
    uint32_t position;
    uint8_t queue;
};

struct page_queue {
    uint32_t *log;
    uint32_t start, end, room; /* no entry before `start` counts */
    uint32_t count;
};

struct page_queues {
    uint8_t *tickets;
    size_t stride;
    struct page_queue *queues; /* by number */
    uint32_t last_queue;
};

/* The tickets are `stride` bytes apart, from that of page 0 on. */
void page_queues_init(struct page_queues *queues, uint8_t last_queue, struct ticket *tickets,
                      size_t stride);
void page_queues_release(struct page_queues *queues);

/* Puts the page at the back, taking it from wherever it is. `queue` may be NO_QUEUE. */
void page_queues_move(struct page_queues *queues, uint32_t page, uint8_t queue);

/*
 * Returns the next page of a walk from the front, or NO_INDEX. The cursor starts at 0, and lasts
 * until a page joins the queue.
 */
uint32_t page_queues_next(struct page_queues *queues, uint8_t queue, uint32_t *cursor);

static inline uint32_t page_queues_count(const struct page_queues *queues, uint8_t queue)
{
    return queues->queues[queue].count;
}

#endif
