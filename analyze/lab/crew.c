#include "analyze/lab/crew.h"

#include <glib.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "common/base/clock.h"

/* Item I belongs to worker I % nr_active, whose cache holds it from the last round. */
struct worker {
    struct crew *crew;
    pthread_t thread; /* of each but the first, which is the caller */
    pthread_cond_t wake;
    bool is_called;         /* to this round; under the lock */
    atomic_size_t nr_taken; /* of its own items in this round, by anyone */
    uint64_t nr_items, nr_stolen, busy_ns;
    char apart[64]; /* no two share a cache line */
};

/* Not a GThreadPool, which waits for ever if it cannot start a thread. */
struct crew {
    pthread_mutex_t lock;
    pthread_cond_t all_done;
    uint32_t nr_helping; /* under the lock, as is the next */
    bool is_dismissed;

    struct worker *workers;
    uint32_t nr_threads, nr_started;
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

static void *help(void *worker)
{
    struct worker *self = worker;
    struct crew *crew = self->crew;

    pthread_mutex_lock(&crew->lock);
    while (!crew->is_dismissed) {
        if (!self->is_called) {
            pthread_cond_wait(&self->wake, &crew->lock);
            continue;
        }
        pthread_mutex_unlock(&crew->lock);
        work_through(self);
        pthread_mutex_lock(&crew->lock);
        self->is_called = false;
        if (--crew->nr_helping == 0)
            pthread_cond_signal(&crew->all_done);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

struct crew *crew_new(uint32_t nr_threads)
{
    struct crew *crew = g_new(struct crew, 1);

    *crew = (struct crew){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .all_done = PTHREAD_COND_INITIALIZER,
        .workers = g_new(struct worker, nr_threads),
        .nr_threads = nr_threads,
        .nr_started = 1,
    };
    for (uint32_t i = 0; i < nr_threads; i++)
        crew->workers[i] = (struct worker){ .crew = crew, .wake = PTHREAD_COND_INITIALIZER };
    return crew;
}

void crew_free(struct crew *crew)
{
    if (!crew)
        return;
    pthread_mutex_lock(&crew->lock);
    crew->is_dismissed = true;
    pthread_mutex_unlock(&crew->lock);
    for (uint32_t i = 1; i < crew->nr_started; i++) {
        pthread_cond_signal(&crew->workers[i].wake);
        pthread_join(crew->workers[i].thread, NULL);
    }
    g_free(crew->workers);
    g_free(crew);
}

/* Returns how many workers there are for so many items. */
static uint32_t recruit(struct crew *crew, size_t count)
{
    while (crew->nr_started < MIN(count, crew->nr_threads)) {
        struct worker *worker = &crew->workers[crew->nr_started];

        if (pthread_create(&worker->thread, NULL, help, worker) == 0)
            crew->nr_started++;
        else
            crew->nr_threads = crew->nr_started;
    }
    return (uint32_t)CLAMP(count, 1, crew->nr_started);
}

static void call_helpers(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->nr_helping = crew->nr_active - 1;
    for (uint32_t i = 1; i < crew->nr_active; i++) {
        crew->workers[i].is_called = true;
        pthread_cond_signal(&crew->workers[i].wake);
    }
    pthread_mutex_unlock(&crew->lock);
}

static void wait_for_helpers(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    while (crew->nr_helping)
        pthread_cond_wait(&crew->all_done, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

void crew_run(struct crew *crew, void (*work)(void *context, size_t item), void *context,
              size_t count)
{
    const uint64_t began = clock_now();

    crew->work = work;
    crew->context = context;
    crew->count = count;
    crew->nr_active = recruit(crew, count);
    for (uint32_t i = 0; i < crew->nr_active; i++)
        crew->workers[i].nr_taken = 0;
    call_helpers(crew);
    work_through(crew->workers);
    wait_for_helpers(crew);
    crew->elapsed_ns += clock_now() - began;
}

void crew_print(const struct crew *crew, FILE *out)
{
    fprintf(out, "%-6s %12s %12s %10s %10s\n", "worker", "tasks", "stolen", "busy s", "idle s");
    for (uint32_t i = 0; i < crew->nr_started; i++) {
        const struct worker *it = &crew->workers[i];

        fprintf(out, "%-6u %12" PRIu64 " %12" PRIu64 " %10.3f %10.3f\n", i, it->nr_items,
                it->nr_stolen, (double)it->busy_ns / NS_PER_S,
                (double)(crew->elapsed_ns - it->busy_ns) / NS_PER_S);
    }
}
