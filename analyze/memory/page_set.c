#include "analyze/memory/page_set.h"

#include <glib.h>

static uint64_t room_of(const struct page_set *set)
{
    return set->leaves ? set->mask + 1 : 0;
}

static void grow(struct page_set *set)
{
    const struct page_set old = *set;
    const uint64_t room = MAX(2 * room_of(&old), 64);

    set->leaves = g_aligned_alloc0(room, sizeof(struct page_leaf), 2 * sizeof(struct page_leaf));
    set->mask = room - 1;
    set->shift = (uint32_t)__builtin_clzll(set->mask);
    for (uint64_t at = 0; at < room_of(&old); at++) {
        const struct page_leaf *leaf = &old.leaves[at];

        if (leaf->members)
            *page_set_leaf(set, leaf->owner, leaf->key << LEAF_BITS) = *leaf;
    }
    g_aligned_free(old.leaves);
}

struct page_leaf *page_set_add(struct page_set *set, uint32_t owner, uint64_t number)
{
    if (set->nr_leaves >= room_of(set) / 4 * 3)
        grow(set);

    struct page_leaf *leaf = page_set_leaf(set, owner, number);

    set->nr_leaves += !leaf->members;
    set->count += !(leaf->members & leaf_bit(number));
    leaf->key = number >> LEAF_BITS;
    leaf->owner = owner;
    leaf->members |= leaf_bit(number);
    return leaf;
}

void page_set_mark_all(struct page_set *set, bool is_marked)
{
    for (uint64_t at = 0; at < room_of(set); at++)
        set->leaves[at].marked = is_marked ? set->leaves[at].members : 0;
}

static int by_address(const void *a, const void *b)
{
    const struct page_leaf *x = *(struct page_leaf *const *)a, *y = *(struct page_leaf *const *)b;

    if (x->owner != y->owner)
        return x->owner < y->owner ? -1 : 1;
    return (x->key > y->key) - (x->key < y->key);
}

void page_set_rank(struct page_set *set, uint32_t *owners, uint64_t *numbers)
{
    g_autoptr(GPtrArray) order = g_ptr_array_sized_new(set->nr_leaves);
    uint32_t rank = 0;

    for (uint64_t at = 0; at < room_of(set); at++)
        if (set->leaves[at].members)
            g_ptr_array_add(order, &set->leaves[at]);
    g_ptr_array_sort(order, by_address);
    for (guint i = 0; i < order->len; i++) {
        struct page_leaf *leaf = order->pdata[i];

        leaf->first = rank;
        for (uint64_t bits = leaf->members; bits; bits &= bits - 1) {
            owners[rank] = leaf->owner;
            numbers[rank++] = leaf->key << LEAF_BITS | (uint64_t)__builtin_ctzll(bits);
        }
    }
}

void page_set_release(struct page_set *set)
{
    g_aligned_free(set->leaves);
    *set = (struct page_set){ 0 };
}
