#include "analyze/policies/parts/stamped_queue.h"

#include <glib.h>

#include "common/base/speed.h"

void stamped_queue_init(struct stamped_queue *queue, uint32_t most_pages)
{
    /* A longer ring is closed up less often. */
    const uint32_t room = most_pages + most_pages / 4 + 64;

    *queue = (struct stamped_queue){
        .ring = random_access_new(struct stamped_page, room),
        .room = room,
        .is_valid = g_new0(uint64_t, room / 64 + 1),
        .spare = g_new(uint32_t, room + 1),
        .nr_spare = room,
    };
    for (uint32_t ticket = 0; ticket < room; ticket++)
        queue->spare[ticket] = ticket;
}

void stamped_queue_release(struct stamped_queue *queue)
{
    g_free(queue->ring);
    g_free(queue->is_valid);
    g_free(queue->spare);
}

/*
 * Sends the first entry to the back, and returns true; or drops it, if it is void. No branch
 * depends on which. The callers work on a copy of the queue, so that it stays in registers.
 */
static inline bool send_back(struct stamped_queue *queue)
{
    const struct stamped_page entry = queue->ring[queue->front];
    const bool is_valid = stamped_queue_is_valid(queue, entry.ticket);

    queue->front = stamped_queue_after(queue, queue->front);
    queue->ring[queue->end] = entry;
    queue->end += is_valid;
    if (__builtin_expect(queue->end == queue->room, 0))
        queue->end = 0;
    queue->spare[queue->nr_spare] = entry.ticket;
    queue->nr_spare += !is_valid;
    return is_valid;
}

void stamped_queue_rotate(struct stamped_queue *queue, uint32_t count, uint32_t stamp)
{
    struct stamped_queue copy = *queue;

    while (count) {
        struct stamped_page *back = &copy.ring[copy.end];

        count -= send_back(&copy);
        back->stamp = stamp;
    }
    *queue = copy;
}

void stamped_queue_close_up(struct stamped_queue *queue)
{
    struct stamped_queue copy = *queue;

    for (uint32_t left = stamped_queue_length(queue); left; left--)
        send_back(&copy);
    *queue = copy;
}

struct stamped_page stamped_queue_pop(struct stamped_queue *queue)
{
    struct stamped_page entry;

    do {
        entry = queue->ring[queue->front];
        queue->front = stamped_queue_after(queue, queue->front);
        queue->spare[queue->nr_spare++] = entry.ticket;
    } while (!stamped_queue_is_valid(queue, entry.ticket));
    return entry;
}
