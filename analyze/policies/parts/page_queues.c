#include "analyze/policies/parts/page_queues.h"

#include <glib.h>
#include <stdbool.h>

#include "common/base/speed.h"

enum {
    SPARE_ROOM = 64
};

void page_queues_init(struct page_queues *queues, uint8_t last_queue, struct ticket *tickets,
                      size_t stride)
{
    *queues = (struct page_queues){
        .tickets = (uint8_t *)tickets,
        .stride = stride,
        .queues = g_new0(struct page_queue, last_queue + 1U),
        .last_queue = last_queue,
    };
}

void page_queues_release(struct page_queues *queues)
{
    for (uint32_t queue = 1; queue <= queues->last_queue; queue++)
        g_free(queues->queues[queue].log);
    g_free(queues->queues);
}

static struct ticket *ticket_of(const struct page_queues *queues, uint32_t page)
{
    return (struct ticket *)(queues->tickets + page * queues->stride);
}

/* For a walk along the log. */
static bool entry_counts(const struct page_queues *queues, uint8_t queue, uint32_t at)
{
    const struct page_queue *it = &queues->queues[queue];
    const struct ticket *ticket = ticket_of(queues, it->log[at]);

    if (it->end - at > PREFETCH_AHEAD)
        __builtin_prefetch(ticket_of(queues, it->log[at + PREFETCH_AHEAD]));
    return ticket->queue == queue && ticket->position == at;
}

/* Closes up the log, and leaves as much room again as it then takes. */
static void make_room(struct page_queues *queues, uint8_t queue)
{
    struct page_queue *it = &queues->queues[queue];
    uint32_t end = 0;

    for (uint32_t at = it->start; end < it->count; at++) {
        if (!entry_counts(queues, queue, at))
            continue;
        ticket_of(queues, it->log[at])->position = end;
        it->log[end++] = it->log[at];
    }
    it->start = 0;
    it->end = end;
    it->room = (uint32_t)MIN(2 * (uint64_t)end + SPARE_ROOM, UINT32_MAX);
    it->log = g_renew(uint32_t, it->log, it->room);
}

void page_queues_move(struct page_queues *queues, uint32_t page, uint8_t queue)
{
    struct ticket *ticket = ticket_of(queues, page);
    struct page_queue *to = &queues->queues[queue];

    queues->queues[ticket->queue].count -= ticket->queue != NO_QUEUE;
    ticket->queue = NO_QUEUE;
    if (queue == NO_QUEUE)
        return;
    if (to->end == to->room)
        make_room(queues, queue);
    *ticket = (struct ticket){ to->end, queue };
    to->log[to->end++] = page;
    to->count++;
}

uint32_t page_queues_next(struct page_queues *queues, uint8_t queue, uint32_t *cursor)
{
    struct page_queue *it = &queues->queues[queue];

    while (it->start < it->end && !entry_counts(queues, queue, it->start))
        it->start++;
    for (uint32_t at = MAX(*cursor, it->start); at < it->end; at++) {
        if (entry_counts(queues, queue, at)) {
            *cursor = at + 1;
            return it->log[at];
        }
    }
    return NO_INDEX;
}
