#include "replay/move/page_bits.h"

#include "common/events/observation.h"

enum {
    GROUP_PAGES = 64,
    GROUP_BYTES = GROUP_PAGES * BASE_PAGE_SIZE
};

static uint64_t bit_of(uint64_t address)
{
    return UINT64_C(1) << (address / BASE_PAGE_SIZE % GROUP_PAGES);
}

G_GNUC_NO_INLINE static uint32_t intern_group(struct page_bits *set, uint32_t space,
                                              uint64_t number)
{
    const uint32_t group = page_index_intern(&set->groups, space, number);

    if (!set->bits)
        set->bits = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    if (group == set->bits->len)
        g_array_set_size(set->bits, group + 1);
    return group;
}

void page_bits_add(struct page_bits *set, uint32_t space, uint64_t address)
{
    if (!set->bits || set->groups.owner[set->last_added] != space ||
        set->groups.number[set->last_added] != address / GROUP_BYTES)
        set->last_added = intern_group(set, space, address / GROUP_BYTES);
    g_array_index(set->bits, uint64_t, set->last_added) |= bit_of(address);
}

void page_bits_remove(struct page_bits *set, uint32_t space, uint64_t address)
{
    const uint32_t group = page_index_find(&set->groups, space, address / GROUP_BYTES);

    if (group != NO_INDEX)
        g_array_index(set->bits, uint64_t, group) &= ~bit_of(address);
}

bool page_bits_contains(const struct page_bits *set, uint32_t space, uint64_t address)
{
    const uint32_t group = page_index_find(&set->groups, space, address / GROUP_BYTES);

    return group != NO_INDEX && g_array_index(set->bits, uint64_t, group) & bit_of(address);
}

void page_bits_release(struct page_bits *set)
{
    page_index_release(&set->groups);
    g_clear_pointer(&set->bits, g_array_unref);
}
