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
        .spare = g_new(uint32_t, room),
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

void stamped_queue_rotate(struct stamped_queue *queue, uint32_t count, uint32_t stamp)
{
    while (count) {
        const uint32_t stretch = MIN(count, queue->room - MAX(queue->front, queue->end));
        const struct stamped_page *from = queue->ring + queue->front;
        struct stamped_page *to = queue->ring + queue->end;

        for (size_t i = 0; i < stretch; i++) {
            to[i] = from[i];
            to[i].stamp = stamp;
        }
        queue->front = stamped_queue_after(queue, queue->front + stretch - 1);
        queue->end = stamped_queue_after(queue, queue->end + stretch - 1);
        count -= stretch;
    }
}

/* No branch depends on whether an entry is void. */
void stamped_queue_close_up(struct stamped_queue *queue)
{
    uint32_t end = queue->front, nr_spare = queue->nr_spare;

    for (uint32_t at = queue->front, left = stamped_queue_length(queue); left;
         at = stamped_queue_after(queue, at), left--) {
        const struct stamped_page entry = queue->ring[at];
        const bool is_valid = stamped_queue_is_valid(queue, entry.ticket);

        queue->ring[end] = entry;
        end = end + is_valid == queue->room ? 0 : end + is_valid;
        queue->spare[nr_spare] = entry.ticket;
        nr_spare += !is_valid;
    }
    queue->end = end;
    queue->nr_spare = nr_spare;
}
