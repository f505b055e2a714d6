/*
 * replay/mover.h - move pages between the tiers in batches, and find out what really happened.
 *
 * A page here is one of the schedule's, made of one or more base pages. The kernel's own account
 * of a move is incomplete, so every move stands between two queries.
 */
#ifndef REPLAY_MOVER_H
#define REPLAY_MOVER_H

#include "common/numa/tiers.h"
#include "common/target/scan.h"
#include "replay/kernel.h"
#include "replay/outcome.h"
#include "replay/page_set.h"

/* The base pages in one system call: a whole number of huge pages. */
enum {
    CALL_PAGES = 1024
};

enum direction {
    TO_FAST,
    TO_SLOW
};

struct move {
    struct task task;
    uint64_t address;

    /*
     * A page counts as moved if some of it moved and the rest is there already, shared or not
     * resident.
     */
    enum outcome outcome;
    uint32_t nr_moved;    /* base pages */
    uint32_t nr_fast;     /* base pages seen on the fast tier afterwards */
    uint32_t nr_promoted; /* those of them that the mover has put there, at any time */
};

struct mover {
    struct kernel kernel;
    const struct tiers *tiers;
    uint64_t page_size;
    struct pause pause; /* between calls; may be zeroed */

    struct page_set promoted; /* by this mover, and not seen to have left */
    uint64_t moving_ns;       /* CPU time in calls that moved something */
    int refusal;              /* the errno behind the last OUTCOME_REFUSED */
};

/* Moves the pages, filling a tier's nodes in order, and writes each one's results. */
void mover_move(struct mover *mover, enum direction direction, struct move *moves, size_t count);

/* Only looks: OUTCOME_MOVED then means that a promotion would have something to move. */
void mover_survey(struct mover *mover, struct move *moves, size_t count);

void mover_release(struct mover *mover);

#endif
