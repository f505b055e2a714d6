/* replay/queue.h - a first-in, first-out queue of dense indices, each in it at most once. */
#ifndef REPLAY_QUEUE_H
#define REPLAY_QUEUE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct queue {
    GArray *items;   /* uint32_t, from `head` on */
    GArray *members; /* bool by index */
    uint32_t head;
};

void queue_init(struct queue *queue);
void queue_release(struct queue *queue);

/* Does nothing if `index` is queued already. */
void queue_push(struct queue *queue, uint32_t index);

/* False if the queue is empty. */
bool queue_pop(struct queue *queue, uint32_t *index);

/* Empties `from` onto the end of `queue`. */
void queue_take_all(struct queue *queue, struct queue *from);

static inline uint32_t queue_length(const struct queue *queue)
{
    return queue->items->len - queue->head;
}

static inline bool queue_is_empty(const struct queue *queue)
{
    return queue->head == queue->items->len;
}

#endif
