#include "analyze/lab/crew.h"

#include <glib.h>
#include <inttypes.h>
#include <stdatomic.h>

#include "common/clock/clock.h"

/* Item I belongs to worker I % nr_active, whose cache holds it from the last round. */
struct worker {
    struct crew *crew;
    atomic_size_t nr_taken; /* of its own items in this round, by anyone */
    uint64_t nr_items, nr_stolen, busy_ns;
    char apart[64]; /* no two share a cache line */
};

struct crew {
    GThreadPool *pool;
    GAsyncQueue *done;
    struct worker *workers;
    uint32_t nr_threads, most_active;
    uint64_t elapsed_ns; /* in all rounds */

    void (*work)(void *context, size_t item);
    void *context;
    size_t count;
    uint32_t nr_active;
};

static void work_through(struct worker *self)
{
    const struct crew *crew = self->crew;
    const size_t own = (size_t)(self - crew->workers);
    const uint64_t began = clock_now();

    for (size_t step = 0; step < crew->nr_active; step++) {
        const size_t owner = (own + step) % crew->nr_active;
        atomic_size_t *nr_taken = &crew->workers[owner].nr_taken;

        for (size_t item; (item = owner + crew->nr_active * (*nr_taken)++) < crew->count;) {
            crew->work(crew->context, item);
            self->nr_items++;
            self->nr_stolen += step > 0;
        }
    }
    self->busy_ns += clock_now() - began;
}

static void help(void *worker, void *done)
{
    work_through(worker);
    g_async_queue_push(done, worker);
}

struct crew *crew_new(uint32_t nr_threads)
{
    struct crew *crew = g_new0(struct crew, 1);

    crew->nr_threads = nr_threads;
    crew->workers = g_new0(struct worker, nr_threads);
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
    g_free(crew->workers);
    g_free(crew);
}

void crew_run(struct crew *crew, void (*work)(void *context, size_t item), void *context,
              size_t count)
{
    const uint64_t began = clock_now();

    crew->work = work;
    crew->context = context;
    crew->count = count;
    crew->nr_active = (uint32_t)CLAMP(count, 1, crew->nr_threads);
    crew->most_active = MAX(crew->most_active, crew->nr_active);
    for (uint32_t i = 0; i < crew->nr_active; i++) {
        crew->workers[i].crew = crew;
        crew->workers[i].nr_taken = 0;
    }
    for (uint32_t i = 1; i < crew->nr_active; i++)
        g_thread_pool_push(crew->pool, &crew->workers[i], NULL);
    work_through(crew->workers);
    for (uint32_t i = 1; i < crew->nr_active; i++)
        g_async_queue_pop(crew->done);
    crew->elapsed_ns += clock_now() - began;
}

void crew_print(const struct crew *crew, FILE *out)
{
    fprintf(out, "%-6s %12s %12s %10s %10s\n", "worker", "tasks", "stolen", "busy s", "idle s");
    for (uint32_t i = 0; i < crew->most_active; i++) {
        const struct worker *it = &crew->workers[i];

        fprintf(out, "%-6u %12" PRIu64 " %12" PRIu64 " %10.3f %10.3f\n", i, it->nr_items,
                it->nr_stolen, (double)it->busy_ns / NS_PER_S,
                (double)(crew->elapsed_ns - it->busy_ns) / NS_PER_S);
    }
}
