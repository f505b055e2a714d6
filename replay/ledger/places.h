/* replay/ledger/places.h - the inside of the ledger: its pages, and the places that they hold. */
#ifndef REPLAY_LEDGER_PLACES_H
#define REPLAY_LEDGER_PLACES_H

#include "replay/ledger/ledger.h"
#include "replay/ledger/page_map.h"
#include "replay/ledger/queue.h"

enum {
    NOTHING_PENDING = NR_VERBS
};

struct page {
    int64_t offset;   /* in its region */
    uint64_t address; /* while it holds a place */
    uint32_t region;  /* the schedule's */
    uint32_t live;    /* the live region that the address lay in */
    uint8_t pending;  /* a verb, or NOTHING_PENDING */
    uint8_t obstacle; /* the outcome that the pending move would end in now */
    bool wanted;      /* on the fast tier, by the latest line */
    bool held;        /* it has a place */
    bool parked;
};

/* A page may have stopped belonging in a queue by the time that it comes out. */
enum queue_name {
    DEMOTIONS,
    PROMOTIONS,
    WAITING, /* promotions for ledger_retry */
    SPARE,   /* held and unwanted: to be evicted when room is needed */
    STUCK,   /* the same, but left alone until ledger_retry */
    NR_QUEUES
};

struct batch {
    uint32_t count, limit;
    uint32_t *ids; /* both have room for mover_most_pages */
    struct move *moves;
};

struct ledger {
    const struct schedule *schedule;
    struct matcher *matcher;
    struct mover *mover;
    struct tally *tally;

    struct page *pages;
    uint32_t nr_pages, nr_allocated;
    struct page_map ids;     /* by region and offset */
    struct page_map holders; /* by space and address: the last page to take a place for it */
    struct queue queues[NR_QUEUES];
    GHashTable *parked; /* by unmatched region: a GArray of the pages that wait for it */
    uint64_t nr_places, nr_held;
    uint64_t nr_endings; /* the matcher's, when places were last taken from the dead */
    uint64_t nr_changes; /* the matcher's, when places last followed their regions */
    struct batch batches[NR_DIRECTIONS]; /* a promotion can evict */
    bool has_demoted;                    /* in ledger_apply's last batch */
    uint32_t next_refill;
    uint32_t nr_prepared; /* steps */
    uint32_t nr_entered;  /* ranges */
};

static inline struct page *page_at(const struct ledger *ledger, uint32_t id)
{
    return &ledger->pages[id];
}

void place_take(struct ledger *ledger, uint32_t id, const struct move *move);
void place_give_up(struct ledger *ledger, struct page *page);

/* Keeps the places with their regions, when those are remapped or matched anew. */
void places_follow_regions(struct ledger *ledger);

/* Empties and returns the ledger's batch for that direction. */
struct batch *batch_begin(struct ledger *ledger, enum direction direction);

/* Adds a page to the batch if it can be found. One that holds a place is where it took it. */
enum location batch_add(struct ledger *ledger, struct batch *batch, uint32_t id);

#endif
