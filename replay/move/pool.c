#include "replay/move/pool.h"

#include <pthread.h>

#include "common/base/clock.h"

struct worker {
    struct pool *pool;
    GThread *thread;
    uint32_t next, end; /* its share of the batch */
    struct worker_stats stats;
};

/* A chunk takes milliseconds, so one lock over everything, the workers too, is not contended. */
struct pool {
    pthread_mutex_t lock;
    pthread_cond_t dealt, finished;
    const struct pool_job *job;
    uint32_t nr_unfinished;
    uint64_t batches_ns;
    bool is_closing;
    uint32_t nr_workers; /* fixed once pool_new has returned */
    struct worker workers[MAX_WORKERS];
};

/* Takes the worker's next chunk, or else the last of whoever has most left. */
static bool take_chunk(struct worker *worker, uint32_t *chunk)
{
    struct pool *pool = worker->pool;
    struct worker *victim = worker;

    if (worker->next < worker->end) {
        *chunk = worker->next++;
        return true;
    }
    for (struct worker *other = pool->workers; other < pool->workers + pool->nr_workers; other++)
        if (other->end - other->next > victim->end - victim->next)
            victim = other;
    if (victim == worker)
        return false;
    *chunk = --victim->end;
    worker->stats.steals++;
    return true;
}

/* The lock is held on entry and on return. */
static void work(struct worker *worker)
{
    struct pool *pool = worker->pool;
    const uint32_t number = (uint32_t)(worker - pool->workers);

    for (uint32_t chunk; take_chunk(worker, &chunk);) {
        const struct pool_job *job = pool->job;

        pthread_mutex_unlock(&pool->lock);

        const uint64_t began = clock_now();
        const uint64_t pages = job->run(job->context, chunk, number);
        const uint64_t took = clock_now() - began;

        if (number == 0 && job->pause.call)
            job->pause.call(job->pause.context);
        pthread_mutex_lock(&pool->lock);
        worker->stats.chunks++;
        worker->stats.pages += pages;
        worker->stats.busy_ns += took;
        if (--pool->nr_unfinished == 0)
            pthread_cond_signal(&pool->finished);
    }
}

static void *serve(void *data)
{
    struct worker *worker = data;
    struct pool *pool = worker->pool;

    pthread_mutex_lock(&pool->lock);
    while (!pool->is_closing) {
        work(worker);
        pthread_cond_wait(&pool->dealt, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct pool *pool_new(uint32_t nr_workers)
{
    struct pool *pool = g_new0(struct pool, 1);

    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->dealt, NULL);
    pthread_cond_init(&pool->finished, NULL);
    pthread_mutex_lock(&pool->lock);
    pool->workers[0].pool = pool;
    for (pool->nr_workers = 1; pool->nr_workers < MIN(nr_workers, MAX_WORKERS);
         pool->nr_workers++) {
        struct worker *worker = &pool->workers[pool->nr_workers];

        worker->pool = pool;
        worker->thread = g_thread_try_new("mover", serve, worker, NULL);
        if (!worker->thread)
            break;
    }
    pthread_mutex_unlock(&pool->lock);
    return pool;
}

void pool_free(struct pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->dealt);
    pthread_mutex_unlock(&pool->lock);
    for (uint32_t i = 1; i < pool->nr_workers; i++)
        g_thread_join(pool->workers[i].thread);
    pthread_cond_destroy(&pool->dealt);
    pthread_cond_destroy(&pool->finished);
    pthread_mutex_destroy(&pool->lock);
    g_free(pool);
}

uint32_t pool_size(const struct pool *pool)
{
    return pool->nr_workers;
}

void pool_run(struct pool *pool, const struct pool_job *job)
{
    const uint64_t began = clock_now();
    const uint32_t share = (job->nr_chunks + pool->nr_workers - 1) / pool->nr_workers;

    pthread_mutex_lock(&pool->lock);
    pool->job = job;
    pool->nr_unfinished = job->nr_chunks;
    for (uint32_t i = 0; i < pool->nr_workers; i++) {
        pool->workers[i].next = MIN(i * share, job->nr_chunks);
        pool->workers[i].end = MIN((i + 1) * share, job->nr_chunks);
    }
    if (job->nr_chunks > 1)
        pthread_cond_broadcast(&pool->dealt);
    work(&pool->workers[0]);
    while (pool->nr_unfinished)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pool->batches_ns += clock_now() - began;
    pthread_mutex_unlock(&pool->lock);
}

struct worker_stats pool_stats(const struct pool *pool, uint32_t worker)
{
    struct worker_stats stats = pool->workers[worker].stats;

    stats.idle_ns = pool->batches_ns - stats.busy_ns;
    return stats;
}
