/* tests/tools/tsan_glib.c - tell ThreadSanitizer of glib's locks, which it cannot see. */
#include <glib.h>
#include <pthread.h>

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

/* It orders only what came before it with the pop of that item. */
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

const char *g_intern_string(const char *string)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);

    const char *interned = g_quark_to_string(g_quark_from_string(string));

    pthread_mutex_unlock(&lock);
    return interned;
}

const char *g_intern_static_string(const char *string)
{
    return g_intern_string(string);
}

/* Else the recorder and the replayer would wait for the symbolizer, as for any child. */
const char *__tsan_default_options(void); /* NOLINT(misc-*): the runtime's name */
const char *__tsan_default_options(void)
{
    return "halt_on_error=1";
}
