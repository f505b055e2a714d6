#include "analyze/lab/crew.h"

#include <glib.h>
#include <stdatomic.h>

struct crew {
    GThreadPool *pool;
    GAsyncQueue *done;
    uint32_t nr_threads;

    void (*work)(void *context, size_t item);
    void *context;
    size_t count;
    atomic_size_t next; /* whoever is idle takes it */
};

static void work_through(struct crew *crew)
{
    for (size_t item; (item = atomic_fetch_add(&crew->next, 1)) < crew->count;)
        crew->work(crew->context, item);
}

static void help(void *crew, void *done)
{
    work_through(crew);
    g_async_queue_push(done, crew);
}

struct crew *crew_new(uint32_t nr_threads)
{
    struct crew *crew = g_new0(struct crew, 1);

    crew->nr_threads = nr_threads;
    crew->done = g_async_queue_new();
    crew->pool = g_thread_pool_new(help, crew->done, (gint)nr_threads, FALSE, NULL);
    return crew;
}

void crew_free(struct crew *crew)
{
    if (!crew)
        return;
    g_thread_pool_free(crew->pool, FALSE, TRUE);
    g_async_queue_unref(crew->done);
    g_free(crew);
}

void crew_run(struct crew *crew, void (*work)(void *context, size_t item), void *context,
              size_t count)
{
    const size_t nr_workers = MIN(crew->nr_threads, count);

    crew->work = work;
    crew->context = context;
    crew->count = count;
    crew->next = 0;
    for (size_t i = 1; i < nr_workers; i++)
        g_thread_pool_push(crew->pool, crew, NULL);
    work_through(crew);
    for (size_t i = 1; i < nr_workers; i++)
        g_async_queue_pop(crew->done);
}
