#include "common/base/index.h"

#include <glib.h>

#include "common/base/hash.h"

/* Returns the pair's slot, or the empty one where it belongs. */
static uint32_t *slot_of(const struct page_index *index, uint32_t owner, uint64_t number)
{
    const uint64_t mixed = (number ^ ((uint64_t)owner << 40)) * GOLDEN_64;
    const uint64_t mask = index->nr_slots - 1;

    for (uint64_t at = mixed >> __builtin_clzll(mask);; at = (at + 1) & mask) {
        const uint32_t held = index->slots[at];

        if (!held || (index->number[held - 1] == number && index->owner[held - 1] == owner))
            return &index->slots[at];
    }
}

static void grow(struct page_index *index)
{
    index->nr_slots = MAX(2 * index->nr_slots, 64);
    index->number = g_renew(uint64_t, index->number, index->nr_slots / 2);
    index->owner = g_renew(uint32_t, index->owner, index->nr_slots / 2);
    g_free(index->slots);
    index->slots = g_new0(uint32_t, index->nr_slots);
    for (uint32_t i = 0; i < index->count; i++)
        *slot_of(index, index->owner[i], index->number[i]) = i + 1;
}

uint32_t page_index_intern(struct page_index *index, uint32_t owner, uint64_t number)
{
    if (index->count == index->nr_slots / 2)
        grow(index);

    uint32_t *slot = slot_of(index, owner, number);

    if (!*slot) {
        index->number[index->count] = number;
        index->owner[index->count] = owner;
        *slot = ++index->count;
    }
    return *slot - 1;
}

uint32_t page_index_find(const struct page_index *index, uint32_t owner, uint64_t number)
{
    return index->count ? *slot_of(index, owner, number) - 1 : NO_INDEX;
}

void page_index_release(struct page_index *index)
{
    g_free(index->number);
    g_free(index->owner);
    g_free(index->slots);
    *index = (struct page_index){ 0 };
}
