/* replay/move/page_bits.h - a set of base pages, at about a bit each where they lie together. */
#ifndef REPLAY_MOVE_PAGE_BITS_H
#define REPLAY_MOVE_PAGE_BITS_H

#include <glib.h>
#include <stdbool.h>

#include "common/base/index.h"

/* Starts zeroed. */
struct page_bits {
    struct page_index groups; /* of 64 pages, by space */
    GArray *bits;             /* uint64_t by group */
    uint32_t last_added;      /* the group; pages come in runs */
};

void page_bits_add(struct page_bits *set, uint32_t space, uint64_t address);
void page_bits_remove(struct page_bits *set, uint32_t space, uint64_t address);
bool page_bits_contains(const struct page_bits *set, uint32_t space, uint64_t address);
void page_bits_release(struct page_bits *set);

#endif
