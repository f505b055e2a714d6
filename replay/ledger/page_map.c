#include "replay/ledger/page_map.h"

uint32_t page_map_group(struct page_map *map, uint32_t owner, uint64_t number)
{
    const uint32_t nr_groups = map->groups.count;
    const uint32_t group = page_index_intern(&map->groups, owner, number);

    if (group < nr_groups)
        return group;
    if (group == map->nr_allocated) {
        map->nr_allocated = MAX(2 * group, 64);
        map->numbers = g_renew(uint32_t, map->numbers, (size_t)map->nr_allocated * MAP_GROUP_PAGES);
    }
    for (size_t i = 0; i < MAP_GROUP_PAGES; i++)
        map->numbers[(size_t)group * MAP_GROUP_PAGES + i] = NO_INDEX;
    return group;
}

uint32_t page_map_find(const struct page_map *map, uint32_t owner, uint64_t address)
{
    const uint64_t key = page_map_key(map, address);
    const uint32_t group = page_index_find(&map->groups, owner, key / MAP_GROUP_PAGES);

    return group == NO_INDEX
               ? NO_INDEX
               : map->numbers[(size_t)group * MAP_GROUP_PAGES + key % MAP_GROUP_PAGES];
}

void page_map_release(struct page_map *map)
{
    page_index_release(&map->groups);
    g_clear_pointer(&map->numbers, g_free);
}
