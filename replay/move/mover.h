/*
 * replay/move/mover.h - move a batch of pages between the tiers, in chunks on a pool of workers.
 *
 * A page here is one of the schedule's, made of one or more base pages.
 */
#ifndef REPLAY_MOVE_MOVER_H
#define REPLAY_MOVE_MOVER_H

#include "common/numa/tiers.h"
#include "replay/move/chunk.h"
#include "replay/move/origins.h"
#include "replay/move/page_bits.h"
#include "replay/move/phases.h"
#include "replay/move/pool.h"

enum {
    CHUNKS_PER_WORKER = 4, /* in a full batch, where there are others to take them */
    MAX_BATCH_PAGES = MAX_WORKERS * CHUNKS_PER_WORKER * CALL_PAGES
};

enum direction {
    TO_FAST,
    TO_SLOW,
    NR_DIRECTIONS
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

/*
 * Starts with the first four set. It belongs to the one thread that calls it. Workers and audits
 * read `kernel` and `tiers`, which never change, and share `governor`, `flows` and `promoted`.
 */
struct mover {
    struct kernel kernel;
    const struct tiers *tiers;
    uint64_t page_size;
    struct pool *pool;       /* owned */
    struct pause pause;      /* between calls; may be zeroed */
    struct origins *origins; /* learns where each moved page came from; may be NULL */
    struct governor governor;
    struct phases phases;

    struct flow flows[NR_DIRECTIONS];
    pthread_mutex_t promoted_lock; /* over `promoted` */
    struct page_bits promoted;     /* by this mover, and not seen to have left */
    uint64_t moving_ns;            /* the caller's CPU time in calls that moved something */
    uint64_t lent_ns;              /* other workers' CPU time on anything else */
    int refusal;                   /* the errno behind the last OUTCOME_REFUSED */
};

/* Returns how many pages of `page_size` keep every worker busy for a few calls; at least one. */
uint32_t mover_batch_pages(struct mover *mover, uint64_t page_size);

/* Returns what mover_batch_pages never exceeds. */
uint32_t mover_most_pages(const struct mover *mover);

/* Moves the pages, filling a tier's nodes in order, and writes each one's results. */
void mover_move(struct mover *mover, enum direction direction, struct move *moves, size_t count);

/* Only looks: OUTCOME_MOVED then means that a promotion would have something to move. */
void mover_survey(struct mover *mover, struct move *moves, size_t count);

/* These two take base pages, whatever the mover's page size. */
void mover_expel(struct mover *mover, struct move *moves, size_t count);
void mover_send(struct mover *mover, int32_t node, struct move *moves, size_t count);

/* Of a base page. Any thread may ask. */
bool mover_has_promoted(struct mover *mover, uint32_t space, uint64_t address);

void mover_release(struct mover *mover);

#endif
