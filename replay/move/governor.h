/* replay/move/governor.h - how many pages one call may move, and when. Any thread may ask. */
#ifndef REPLAY_MOVE_GOVERNOR_H
#define REPLAY_MOVE_GOVERNOR_H

#include <pthread.h>

#include "common/stats/moments.h"

/* The most base pages in one system call: a whole number of huge pages. */
enum {
    CALL_PAGES = 1024
};

/* Starts zeroed but for the first two, each of which may be 0 for no limit. */
struct governor {
    uint64_t call_ns;   /* the CPU time to aim for in one call */
    uint64_t bandwidth; /* bytes a second */

    pthread_mutex_t lock;  /* over the rest; between batches `calls` may be read without it */
    double pages_per_call; /* 0 until measured */
    uint64_t free_at;      /* when the bandwidth allows the next call */
    struct moments calls;  /* their wall times */
};

/* Returns the base pages for one call: a multiple of `unit`, which divides CALL_PAGES. */
uint32_t governor_pages(struct governor *governor, uint32_t unit);

/* Books the bandwidth for a call. Returns the time to let pass before it. */
uint64_t governor_book(struct governor *governor, uint64_t nr_pages, uint64_t now);

/* Learns from a call that was given `nr_booked` pages, and returns the unused bandwidth. */
void governor_note(struct governor *governor, uint64_t nr_booked, uint64_t nr_moved,
                   uint64_t cpu_ns, uint64_t wall_ns);

#endif
