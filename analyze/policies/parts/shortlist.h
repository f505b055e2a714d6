/*
 * analyze/policies/parts/shortlist.h - a priority queue that holds only the front of its order.
 *
 * The owner knows each id's key. The list has the keys below a horizon, in a few sorted runs, and
 * finds out that one is out of date when it comes to the front. A change beyond the horizon thus
 * costs a comparison. When the list runs dry it asks for every key, and keeps an eighth of them;
 * it does so again only after about as many have come or gone.
 */
#ifndef ANALYZE_POLICIES_PARTS_SHORTLIST_H
#define ANALYZE_POLICIES_PARTS_SHORTLIST_H

#include <stdbool.h>

#include "common/base/index.h"
#include "common/base/speed.h"

/* The key of an id that is not in the queue. Any other has its id in the lower 32 bits. */
#define NO_KEY UINT64_MAX

enum {
    /* Each run is less than half as long as the one before. */
    MAX_SORTED_RUNS = 34
};

/* Writes the present keys of the `count` ids from `first` on. */
typedef void shortlist_keys(const void *owner, uint32_t first, uint32_t count, uint64_t *keys);

struct sorted_run {
    uint64_t *keys;
    const uint64_t *next, *end; /* `end` points to a NO_KEY */
};

struct shortlist {
    shortlist_keys *keys_of;
    const void *owner;
    uint32_t nr_ids;

    uint64_t horizon; /* every present key below it is held */
    uint32_t nr_held, most_held;
    uint64_t nr_sorted_in; /* since it last asked for every key */
    uint32_t scatter;

    uint64_t *fresh; /* not yet sorted */
    uint32_t nr_fresh;
    uint64_t least_fresh;

    struct sorted_run runs[MAX_SORTED_RUNS];
    uint32_t nr_runs;
};

/* There will never be more than `most_ids`. A restart must follow. */
void shortlist_init(struct shortlist *list, uint32_t most_ids, shortlist_keys *keys_of,
                    const void *owner);
void shortlist_release(struct shortlist *list);

/* For when any key may have changed. */
void shortlist_restart(struct shortlist *list, uint32_t nr_ids);

/* To be called with an id's new key whenever it changes, unless to NO_KEY. */
static inline void shortlist_add(struct shortlist *list, uint64_t key)
{
    const bool is_near = key < list->horizon;

    list->fresh[list->nr_fresh] = key;
    list->nr_fresh += is_near;
    list->nr_held += is_near;
    list->least_fresh = key < list->least_fresh ? key : list->least_fresh;
    if (list->nr_held > list->most_held)
        shortlist_restart(list, list->nr_ids);
}

/*
 * Returns the lowest present key if that is below `bound`, and otherwise NO_KEY. `upcoming` gets
 * an id that is likely to be first soon, for prefetching.
 */
uint64_t shortlist_first(struct shortlist *list, uint64_t bound, uint32_t *upcoming);

#endif
