#include "replay/queue.h"

void queue_init(struct queue *queue)
{
    *queue = (struct queue){
        .items = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .members = g_array_new(FALSE, TRUE, sizeof(bool)),
    };
}

void queue_release(struct queue *queue)
{
    g_clear_pointer(&queue->items, g_array_unref);
    g_clear_pointer(&queue->members, g_array_unref);
}

void queue_push(struct queue *queue, uint32_t index)
{
    if (index >= queue->members->len)
        g_array_set_size(queue->members, index + index / 2 + 1);
    if (g_array_index(queue->members, bool, index))
        return;
    g_array_index(queue->members, bool, index) = true;
    g_array_append_val(queue->items, index);
}

bool queue_pop(struct queue *queue, uint32_t *index)
{
    if (queue_is_empty(queue))
        return false;
    *index = g_array_index(queue->items, uint32_t, queue->head++);
    g_array_index(queue->members, bool, *index) = false;
    if (queue->head > queue->items->len / 2) {
        g_array_remove_range(queue->items, 0, queue->head);
        queue->head = 0;
    }
    return true;
}

void queue_take_all(struct queue *queue, struct queue *from)
{
    for (uint32_t index; queue_pop(from, &index);)
        queue_push(queue, index);
}
