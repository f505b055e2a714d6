/* replay/move/page_set.h - a set of base pages, at about a bit each where they lie together. */
#ifndef REPLAY_MOVE_PAGE_SET_H
#define REPLAY_MOVE_PAGE_SET_H

#include <glib.h>
#include <stdbool.h>

#include "common/base/index.h"

/* Starts zeroed. */
struct page_set {
    struct page_index groups; /* of 64 pages, by space */
    GArray *bits;             /* uint64_t by group */
    uint32_t last_added;      /* the group; pages come in runs */
};

void page_set_add(struct page_set *set, uint32_t space, uint64_t address);
void page_set_remove(struct page_set *set, uint32_t space, uint64_t address);
bool page_set_contains(const struct page_set *set, uint32_t space, uint64_t address);
void page_set_release(struct page_set *set);

#endif
