/*
 * replay/rehearsal.h - the kernel of a dry run: two imaginary nodes over the workload's real pages.
 * Which pages are resident, and which are shared, comes from /proc. Nothing is moved.
 */
#ifndef REPLAY_REHEARSAL_H
#define REPLAY_REHEARSAL_H

#include "replay/kernel.h"
#include "replay/page_set.h"

enum {
    REHEARSAL_FAST_NODE,
    REHEARSAL_SLOW_NODE
};

/* `fast` starts empty, and holds the pages that would be fast. */
struct kernel rehearsal_kernel(struct page_set *fast);

#endif
