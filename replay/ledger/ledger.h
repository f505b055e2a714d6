/*
 * replay/ledger/ledger.h - carry out a schedule's lines within its capacity, and account for each.
 *
 * A page holds a place in the fast tier from its promotion until it is seen to have left, so a
 * failed demotion makes no room. A page has at most one move pending: a later line ends it.
 */
#ifndef REPLAY_LEDGER_LEDGER_H
#define REPLAY_LEDGER_LEDGER_H

#include "replay/match/matcher.h"
#include "replay/move/mover.h"

/* The verbs that plan a move come before VERB_FREE. */
enum {
    NR_MOVE_VERBS = VERB_FREE
};

/* In the schedule's pages, unless named bytes. */
struct tally {
    uint64_t planned[NR_MOVE_VERBS];
    uint64_t ended[NR_MOVE_VERBS][NR_OUTCOMES]; /* add up to `planned` after ledger_finish */
    uint64_t moved_bytes[NR_MOVE_VERBS];
    uint64_t evicted_bytes;  /* demoted late, when their places were needed */
    uint64_t refilled_bytes; /* of fast pages, and found on the slow tier since */
    uint64_t expelled_bytes; /* fast without a place, in a process that was not launched */
    uint64_t peak_places;
};

struct ledger;

/* The arguments must outlive the ledger. The schedule is the matcher's. */
struct ledger *ledger_new(struct matcher *matcher, struct mover *mover, struct tally *tally);
void ledger_free(struct ledger *ledger);

/* Sets up the pages of the next step to be entered, so that its first move comes sooner. */
void ledger_prepare(struct ledger *ledger, uint32_t step);

/* Notes what a step asks for. Steps come in order; those entered together are merged. */
void ledger_enter(struct ledger *ledger, uint32_t step);

/* True if something that was entered has not been tried yet. */
bool ledger_has_work(const struct ledger *ledger);

/* True if promotions wait for their region, their page or a place. */
bool ledger_is_waiting(const struct ledger *ledger);

/*
 * These three work in batches, and stop after the one that passes `deadline`, on clock_now().
 * The next call goes on from there.
 */

/* Tries what has been entered: a batch of demotions, then the promotions that it made room for. */
void ledger_apply(struct ledger *ledger, uint64_t deadline);

/* Tries the waiting promotions again. */
void ledger_retry(struct ledger *ledger, uint64_t deadline);

/* Promotes whatever has been faulted in, on the slow tier, within pages that hold a place. */
void ledger_refill(struct ledger *ledger, uint64_t deadline);

/* Demotes those of the base pages that lie in no page with a place. Overwrites `moves`. */
void ledger_expel(struct ledger *ledger, struct move *moves, size_t count);

/* Ends the pending moves, and those of the steps never entered. */
void ledger_finish(struct ledger *ledger);

#endif
