/*
 * tests/tools/tsan_queue.c - GAsyncQueue for ThreadSanitizer, which cannot see glib's locks.
 *
 * A push orders only what came before it with the pop of that item.
 */
#include <glib.h>

void AnnotateHappensBefore(const char *file, int line, void *address);
void AnnotateHappensAfter(const char *file, int line, void *address);
void AnnotateIgnoreWritesBegin(const char *file, int line);
void AnnotateIgnoreWritesEnd(const char *file, int line);

/* The queue's own nodes are allocated and freed under its lock. */
static void enter(GAsyncQueue *queue)
{
    AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    g_async_queue_lock(queue);
}

static void *leave(GAsyncQueue *queue, void *popped)
{
    g_async_queue_unlock(queue);
    AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    if (popped)
        AnnotateHappensAfter(__FILE__, __LINE__, popped);
    return popped;
}

void g_async_queue_push(GAsyncQueue *queue, void *data)
{
    AnnotateHappensBefore(__FILE__, __LINE__, data);
    enter(queue);
    g_async_queue_push_unlocked(queue, data);
    leave(queue, NULL);
}

void *g_async_queue_pop(GAsyncQueue *queue)
{
    enter(queue);
    return leave(queue, g_async_queue_pop_unlocked(queue));
}

void *g_async_queue_try_pop(GAsyncQueue *queue)
{
    enter(queue);
    return leave(queue, g_async_queue_try_pop_unlocked(queue));
}
