/*
 * analyze/policies/parts/stamped_queue.h - a queue of pages, each with the time at which it joined.
 *
 * It is made for sending pages from the front to the back, which only copies along a ring. So a
 * page does not know its position. It knows the ticket that its entry bears, and leaves by making
 * that void; the entry stays until it is popped, or the ring is closed up.
 */
#ifndef ANALYZE_POLICIES_PARTS_STAMPED_QUEUE_H
#define ANALYZE_POLICIES_PARTS_STAMPED_QUEUE_H

#include <stdbool.h>
#include <stdint.h>

struct stamped_page {
    uint32_t page, stamp;
    uint32_t group;  /* the caller's */
    uint32_t ticket; /* the queue's */
};

struct stamped_queue {
    struct stamped_page *ring;
    uint32_t room; /* for entries, and as many tickets */
    uint32_t front, end;
    uint64_t *is_valid; /* a bit for each ticket */
    uint32_t *spare;    /* the tickets that no entry bears */
    uint32_t nr_spare;
};

void stamped_queue_init(struct stamped_queue *queue, uint32_t most_pages);
void stamped_queue_release(struct stamped_queue *queue);

/* Sends so many entries, void or not, from the front to the back, with a new stamp. */
void stamped_queue_rotate(struct stamped_queue *queue, uint32_t count, uint32_t stamp);

/* Drops the void entries. */
void stamped_queue_close_up(struct stamped_queue *queue);

/* Counts the void entries too. */
static inline uint32_t stamped_queue_length(const struct stamped_queue *queue)
{
    return queue->room - queue->nr_spare;
}

static inline uint32_t stamped_queue_after(const struct stamped_queue *queue, uint32_t at)
{
    return at + 1 == queue->room ? 0 : at + 1;
}

static inline bool stamped_queue_is_valid(const struct stamped_queue *queue, uint32_t ticket)
{
    return queue->is_valid[ticket / 64] >> ticket % 64 & 1;
}

/* Then it must be closed up before a push. */
static inline bool stamped_queue_is_full(const struct stamped_queue *queue)
{
    return !queue->nr_spare;
}

/* Returns the ticket that it gives the entry. */
static inline uint32_t stamped_queue_push(struct stamped_queue *queue, struct stamped_page entry)
{
    entry.ticket = queue->spare[--queue->nr_spare];
    queue->is_valid[entry.ticket / 64] |= UINT64_C(1) << entry.ticket % 64;
    queue->ring[queue->end] = entry;
    queue->end = stamped_queue_after(queue, queue->end);
    return entry.ticket;
}

/* Takes the first entry. Its ticket tells until the next push whether it was void. */
static inline struct stamped_page stamped_queue_pop(struct stamped_queue *queue)
{
    const struct stamped_page entry = queue->ring[queue->front];

    queue->front = stamped_queue_after(queue, queue->front);
    queue->spare[queue->nr_spare++] = entry.ticket;
    return entry;
}

static inline void stamped_queue_remove(struct stamped_queue *queue, uint32_t ticket)
{
    queue->is_valid[ticket / 64] &= ~(UINT64_C(1) << ticket % 64);
}

#endif
