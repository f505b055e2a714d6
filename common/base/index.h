/* common/base/index.h - numbers (owner, page) pairs densely, in order of first sight. */
#ifndef COMMON_BASE_INDEX_H
#define COMMON_BASE_INDEX_H

#include <stdint.h>

#define NO_INDEX UINT32_MAX

/* What callers let an index grow to: 4 TiB of 4 KiB pages. */
#define MAX_INDEXED (UINT32_C(1) << 30)

/* Starts zeroed. Entry i is (owner[i], number[i]); entries are never removed. */
struct page_index {
    uint64_t *number;
    uint32_t *owner;
    uint32_t count;
    uint32_t *slots; /* open addressing; an entry plus one, or 0 */
    uint64_t nr_slots;
};

/* Returns the pair's entry, which is the former `count` if the pair is new. */
uint32_t page_index_intern(struct page_index *index, uint32_t owner, uint64_t number);

/* Returns the pair's entry, or NO_INDEX. */
uint32_t page_index_find(const struct page_index *index, uint32_t owner, uint64_t number);

void page_index_release(struct page_index *index);

#endif
