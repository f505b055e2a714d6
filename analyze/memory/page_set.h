/*
 * analyze/memory/page_set.h - a set of (owner, number) pairs that mostly come in clusters.
 *
 * It is a hash table of leaves, each for 64 consecutive numbers. A million neighbouring pages so
 * take a megabyte, which stays in the cache while every sample is looked up.
 */
#ifndef ANALYZE_MEMORY_PAGE_SET_H
#define ANALYZE_MEMORY_PAGE_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/hash.h"

enum {
    LEAF_BITS = 6
};

struct page_leaf {
    uint64_t key;     /* number >> LEAF_BITS */
    uint32_t owner;   /* with the key, it names the leaf */
    uint32_t first;   /* once the set is ranked: how many pairs precede it */
    uint64_t members; /* a bit for each number; 0 in an unused leaf */
    uint64_t marked;  /* some of the members, as the set's user likes */
};

/* Starts zeroed. */
struct page_set {
    struct page_leaf *leaves; /* open addressing */
    uint64_t mask;            /* how many there is room for, less one */
    uint32_t shift;           /* that brings a hash within the mask */
    uint32_t nr_leaves, count;
};

static inline uint64_t leaf_bit(uint64_t number)
{
    return UINT64_C(1) << number % (1 << LEAF_BITS);
}

/* Of a member of a ranked set: how many pairs precede it. */
static inline uint32_t leaf_rank(const struct page_leaf *leaf, uint64_t number)
{
    return leaf->first + (uint32_t)__builtin_popcountll(leaf->members & (leaf_bit(number) - 1));
}

/*
 * Returns where the search for the number's leaf begins, in a set that is not empty. Two
 * neighbouring leaves share a cache line.
 */
static inline uint64_t page_set_home(const struct page_set *set, uint32_t owner, uint64_t number)
{
    const uint64_t key = number >> LEAF_BITS;
    const uint64_t hash = (key >> 1 ^ (uint64_t)owner << 40) * GOLDEN_64;

    return (hash >> set->shift & ~UINT64_C(1)) | key % 2;
}

/* Returns the number's leaf, or else an unused one, in a set that is not empty. */
static inline struct page_leaf *page_set_leaf(const struct page_set *set, uint32_t owner,
                                              uint64_t number)
{
    for (uint64_t at = page_set_home(set, owner, number);; at = (at + 1) & set->mask) {
        struct page_leaf *leaf = &set->leaves[at];

        if ((leaf->key == number >> LEAF_BITS && leaf->owner == owner) || !leaf->members)
            return leaf;
    }
}

static inline bool page_set_is_marked(const struct page_set *set, uint32_t owner, uint64_t number)
{
    return set->count && (page_set_leaf(set, owner, number)->marked & leaf_bit(number));
}

/* The pair may be there already. Returns its leaf, which stays put until another pair is added. */
struct page_leaf *page_set_add(struct page_set *set, uint32_t owner, uint64_t number);

/* Marks every member, or none. */
void page_set_mark_all(struct page_set *set, bool is_marked);

/* Ranks the pairs by owner and number, and lists them so. Each array has room for all. */
void page_set_rank(struct page_set *set, uint32_t *owners, uint64_t *numbers);

void page_set_release(struct page_set *set);

#endif
