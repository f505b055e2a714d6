#include "replay/ledger/queue.h"

#include <string.h>

void queue_release(struct queue *queue)
{
    g_clear_pointer(&queue->next, g_free);
}

void queue_reserve(struct queue *queue, uint32_t count)
{
    queue->next = g_renew(uint32_t, queue->next, count);
    memset(queue->next + queue->nr_allocated, 0,
           (count - queue->nr_allocated) * sizeof(*queue->next));
    queue->nr_allocated = count;
}

void queue_take_all(struct queue *queue, struct queue *from)
{
    for (uint32_t index; queue_pop(from, &index);)
        queue_push(queue, index);
}
