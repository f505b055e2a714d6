/* replay/ledger/page_map.h - a number for each page; quick and small for pages in runs. */
#ifndef REPLAY_LEDGER_PAGE_MAP_H
#define REPLAY_LEDGER_PAGE_MAP_H

#include <glib.h>

#include "common/base/index.h"

enum {
    MAP_GROUP_PAGES = 16 /* a cache line of numbers */
};

/* Starts zeroed but for `shift`. */
struct page_map {
    uint32_t shift; /* neighbours lie 1 << shift bytes apart; at least 1 */
    struct page_index groups;
    uint32_t *numbers; /* MAP_GROUP_PAGES for each group */
    uint32_t nr_allocated, last_group;
};

/* These two serve page_map_at. */
uint32_t page_map_group(struct page_map *map, uint32_t owner, uint64_t number);

/* Rotated and not shifted, so that an address between two pages is a page of its own. */
static inline uint64_t page_map_key(const struct page_map *map, uint64_t address)
{
    return address >> map->shift | address << (64 - map->shift);
}

/* Returns where the page's number is kept, until the next call. It is NO_INDEX at first. */
static inline uint32_t *page_map_at(struct page_map *map, uint32_t owner, uint64_t address)
{
    const uint64_t key = page_map_key(map, address);

    if (!map->groups.count || map->groups.owner[map->last_group] != owner ||
        map->groups.number[map->last_group] != key / MAP_GROUP_PAGES)
        map->last_group = page_map_group(map, owner, key / MAP_GROUP_PAGES);
    return &map->numbers[(size_t)map->last_group * MAP_GROUP_PAGES + key % MAP_GROUP_PAGES];
}

/* Returns the page's number, or NO_INDEX. */
uint32_t page_map_find(const struct page_map *map, uint32_t owner, uint64_t address);

void page_map_release(struct page_map *map);

#endif
