/* replay/move/pool.h - workers that share out a batch's chunks, and steal from one another. */
#ifndef REPLAY_MOVE_POOL_H
#define REPLAY_MOVE_POOL_H

#include "common/target/scan.h"

enum {
    MAX_WORKERS = 16
};

struct worker_stats {
    uint64_t chunks, steals;
    uint64_t pages;   /* as the job counts them */
    uint64_t busy_ns; /* on chunks */
    uint64_t idle_ns; /* during batches, with no chunk */
};

struct pool_job {
    /* Runs on any worker's thread. Returns a count of pages. */
    uint64_t (*run)(void *context, uint32_t chunk, uint32_t worker);
    void *context;
    uint32_t nr_chunks;
    struct pause pause; /* on the caller's thread, between its chunks; may be zeroed */
};

struct pool;

/* Worker 0 is whoever calls pool_run. There are fewer if the system refuses a thread. */
struct pool *pool_new(uint32_t nr_workers);
void pool_free(struct pool *pool);

uint32_t pool_size(const struct pool *pool);

/* Deals each worker a run of neighbouring chunks, and returns when all are done. */
void pool_run(struct pool *pool, const struct pool_job *job);

/* Only between batches. */
struct worker_stats pool_stats(const struct pool *pool, uint32_t worker);

#endif
