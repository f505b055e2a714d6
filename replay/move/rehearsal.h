/*
 * replay/move/rehearsal.h - the kernel of a dry run: two imaginary nodes over the workload's real
 * pages. Which pages are resident, and which are shared, comes from /proc. Nothing is moved.
 */
#ifndef REPLAY_MOVE_REHEARSAL_H
#define REPLAY_MOVE_REHEARSAL_H

#include "replay/move/kernel.h"
#include "replay/move/page_bits.h"

enum {
    REHEARSAL_FAST_NODE,
    REHEARSAL_SLOW_NODE
};

/* `fast` starts empty, and holds the pages that would be fast. */
struct kernel rehearsal_kernel(struct page_bits *fast);

#endif
