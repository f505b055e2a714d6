/* replay/ledger/queue.h - a first-in, first-out queue of dense indices, each in it at most once. */
#ifndef REPLAY_LEDGER_QUEUE_H
#define REPLAY_LEDGER_QUEUE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
struct queue {
    uint32_t *next; /* by index: the one behind it, plus one; 0 if it is not queued */
    uint32_t nr_allocated;
    uint32_t head, tail, length;
};

void queue_release(struct queue *queue);

/* Makes room for the indices below `count`, which is more than before. */
void queue_reserve(struct queue *queue, uint32_t count);

/* Does nothing if `index` is queued already. */
static inline void queue_push(struct queue *queue, uint32_t index)
{
    if (index >= queue->nr_allocated)
        queue_reserve(queue, index + index / 2 + 1);
    if (queue->next[index])
        return;
    if (queue->length++)
        queue->next[queue->tail] = index + 1;
    else
        queue->head = index;
    queue->tail = index;
    queue->next[index] = index + 1; /* the last is behind itself */
}

/* False if the queue is empty. */
static inline bool queue_pop(struct queue *queue, uint32_t *index)
{
    if (!queue->length)
        return false;
    *index = queue->head;
    queue->head = queue->next[*index] - 1;
    queue->next[*index] = 0;
    queue->length--;
    return true;
}

/* Empties `from` onto the end of `queue`. */
void queue_take_all(struct queue *queue, struct queue *from);

static inline uint32_t queue_length(const struct queue *queue)
{
    return queue->length;
}

static inline bool queue_is_empty(const struct queue *queue)
{
    return !queue->length;
}

#endif
