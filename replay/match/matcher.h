/* replay/match/matcher.h - find a schedule's regions and pages in a live workload. */
#ifndef REPLAY_MATCH_MATCHER_H
#define REPLAY_MATCH_MATCHER_H

#include "common/schedule/schedule.h"
#include "common/space/spaces.h"
#include "replay/move/kernel.h"

enum match_quality {
    MATCH_NONE,
    MATCH_AMBIGUOUS, /* several look alike, and none is used */
    MATCH_SIMILAR,   /* the only mapping that looks like it */
    MATCH_EXACT,
    NR_MATCH_QUALITIES
};

extern const char *const match_quality_names[NR_MATCH_QUALITIES];

struct match {
    enum match_quality quality;
    uint32_t space, region; /* an id, and an index in that space's regions */
    bool by_site;           /* its allocation site confirms it */
    bool by_address;        /* its place among the other mappings does */
    bool stands_in;         /* for whatever anonymous memory lies within its recorded size */
};

/* Other modules only read it. */
struct matcher {
    const struct schedule *schedule;
    const struct spaces *spaces;
    struct match *matches;  /* by the schedule's region */
    uint64_t nr_endings;    /* grows whenever a space may have ended */
    uint64_t nr_changes;    /* grows whenever a matched region gets another match */
    uint64_t largest_shift; /* of a page, to meet a huge-page boundary */
    GHashTable *processes;  /* by lineage */
    struct {
        uint32_t region;
        struct task task;
        uint64_t base, start, end;
    } last; /* the extent last found, until the next observation: a step's pages come in runs */
};

enum location {
    LOCATION_FOUND,
    LOCATION_UNMATCHED,
    LOCATION_UNMAPPED, /* the region does not reach there at present */
    LOCATION_EXITED,
};

void matcher_init(struct matcher *matcher, const struct schedule *schedule,
                  const struct spaces *spaces);
void matcher_release(struct matcher *matcher);

/* Takes each observation, after `spaces` has. */
void matcher_observe(struct matcher *matcher, const struct observation *observation);

/* Finds the process of a region that has been matched. False once it has exited. */
bool matcher_task(const struct matcher *matcher, uint32_t region, struct task *task);

/*
 * Finds the schedule's page at `offset` in `region`. A page of HUGE_PAGE_SIZE or more is shifted
 * to the nearest huge-page boundary: one that straddled two huge pages would move both.
 */
enum location matcher_locate(struct matcher *matcher, uint32_t region, int64_t offset,
                             struct task *task, uint64_t *address);

/* The same for a base page, unshifted. False unless it is found. */
bool matcher_locate_exactly(const struct matcher *matcher, uint32_t region, int64_t offset,
                            struct task *task, uint64_t *address);

enum drift {
    DRIFT_NONE,
    DRIFT_REMAPPED, /* its pages have gone along */
    DRIFT_MISTAKEN, /* the former match was a look-alike */
};

/* Tells what has become of a region that was matched to the live region `former`. */
enum drift matcher_drift(const struct matcher *matcher, uint32_t region, uint32_t former,
                         uint64_t *displacement);

#endif
