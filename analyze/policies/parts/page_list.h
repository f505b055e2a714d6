/* analyze/policies/parts/page_list.h - doubly linked lists of dense ids, for LRU and FIFO order. */
#ifndef ANALYZE_POLICIES_PARTS_PAGE_LIST_H
#define ANALYZE_POLICIES_PARTS_PAGE_LIST_H

#include <stdint.h>

#include "common/base/index.h"

struct page_link {
    uint32_t previous, next;
};

/* Lists numbered from 0 that share their links, so a page is on one of them at most. */
struct page_lists {
    struct page_link *links; /* by page; then by list, for the head that closes its ring */
    uint8_t *holder;         /* by page: its list plus one, or 0 */
    uint32_t *counts;        /* by list */
    uint32_t nr_pages;
};

/* There may be up to 255 lists. */
void page_lists_init(struct page_lists *lists, uint32_t nr_pages, uint32_t nr_lists);
void page_lists_release(struct page_lists *lists);

/* Puts the page at the back, taking it from wherever it is. */
void page_list_append(struct page_lists *lists, uint32_t list, uint32_t page);

/* The page need not be on a list. */
void page_list_remove(struct page_lists *lists, uint32_t page);

/* Returns the list that the page is on, or NO_INDEX. */
static inline uint32_t page_list_of(const struct page_lists *lists, uint32_t page)
{
    return lists->holder[page] ? lists->holder[page] - 1U : NO_INDEX;
}

/* Returns the page behind one that is on a list, or NO_INDEX. */
static inline uint32_t page_list_next(const struct page_lists *lists, uint32_t page)
{
    const uint32_t next = lists->links[page].next;

    return next < lists->nr_pages ? next : NO_INDEX;
}

/* Returns the page at the front, or NO_INDEX. */
static inline uint32_t page_list_first(const struct page_lists *lists, uint32_t list)
{
    return page_list_next(lists, lists->nr_pages + list);
}

#endif
