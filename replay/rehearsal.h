/*
 * replay/rehearsal.h - the kernel of a dry run: two imaginary nodes over the workload's real pages.
 * Which pages are resident, and which are shared, comes from /proc. Nothing is moved.
 */
#ifndef REPLAY_REHEARSAL_H
#define REPLAY_REHEARSAL_H

#include "common/base/index.h"
#include "replay/kernel.h"

enum {
    REHEARSAL_FAST_NODE,
    REHEARSAL_SLOW_NODE
};

/* Starts zeroed. */
struct rehearsal {
    struct page_index groups; /* of 64 pages, by space */
    GArray *fast;             /* uint64_t by group: a bit for each page that would be fast */
};

struct kernel rehearsal_kernel(struct rehearsal *rehearsal);
void rehearsal_release(struct rehearsal *rehearsal);

#endif
