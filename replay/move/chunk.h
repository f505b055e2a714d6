/*
 * replay/move/chunk.h - move one system call's worth of pages, and find out what really happened.
 *
 * The kernel's own account is incomplete: it does not tell a page that moved from one that was
 * there, and after a failure it leaves status entries unwritten. So it is asked before each move,
 * and again after any that did not succeed outright.
 */
#ifndef REPLAY_MOVE_CHUNK_H
#define REPLAY_MOVE_CHUNK_H

#include <stdatomic.h>

#include "replay/move/governor.h"
#include "replay/move/kernel.h"
#include "replay/move/outcome.h"

/* Base pages handed to the kernel so far. Any thread may read it. */
struct flow {
    _Atomic uint64_t begun, ended;
};

/* What the chunks of a batch share. No worker changes it. */
struct errand {
    struct kernel kernel;
    const GArray *fast; /* int32_t: the nodes of one side; all others are of the other */
    bool to_fast;
    const GArray *nodes; /* to fill in order; NULL only to look */
    struct governor *governor;
    struct flow *flow;
};

struct chunk {
    struct task task;
    uint32_t count; /* at most CALL_PAGES */
    const uint64_t *addresses;
    uint8_t *outcomes; /* enum outcome; when only looking, OUTCOME_MOVED for what would be tried */
    int32_t *sources;  /* each page's node beforehand, or an error */

    uint32_t nr_moved;
    int refusal;        /* the errno behind OUTCOME_REFUSED */
    uint64_t moving_ns; /* CPU time in calls that moved something */
};

/* Fills the chunk's outcomes, sources and last three members. */
void chunk_move(struct chunk *chunk, const struct errand *errand);

#endif
