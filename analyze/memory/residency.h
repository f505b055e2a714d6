/*
 * analyze/memory/residency.h - which pages are resident, counting shared memory once.
 *
 * A *slot* is the smallest piece of one address space whose residency is known. Slots that map
 * the same memory form a ring, and only its oldest member counts. A page is resident while it
 * holds a slot that counts.
 */
#ifndef ANALYZE_MEMORY_RESIDENCY_H
#define ANALYZE_MEMORY_RESIDENCY_H

#include "analyze/memory/pages.h"
#include "common/space/spaces.h"

struct residency_sink {
    /* `space` and `address` are those of the slot that brought the page. */
    void (*arrives)(void *context, uint32_t page, uint32_t space, uint64_t address);
    void (*leaves)(void *context, uint32_t page);
    void *context;
};

struct residency;

/*
 * Slots are numbered address >> slot_shift. While the pages are not yet sorted, it adds those of
 * all slots that it is given, and calls every one page 0.
 */
struct residency *residency_new(struct pages *pages, uint32_t slot_shift,
                                struct residency_sink sink);
void residency_free(struct residency *residency);

/* Makes the slot resident in that state, which it may be already. */
void residency_set(struct residency *residency, const struct space *space, uint64_t number,
                   enum page_state state);

/* The slot need not be resident. */
void residency_unset(struct residency *residency, const struct space *space, uint64_t number);

/* Returns the page that stands for the slot's memory, or NO_INDEX if it is not resident. */
uint32_t residency_find(const struct residency *residency, const struct space *space,
                        uint64_t number);

/* Returns the slot's own page, whether that is resident or not. */
uint32_t residency_own_page(const struct residency *residency, const struct space *space,
                            uint64_t number);

/*
 * For quick answers: returns the set in which the private resident slots are marked. It is the
 * pages' own where the sizes are equal.
 */
struct page_set *residency_private_slots(const struct residency *residency);

/* True if another slot maps the same memory. */
bool residency_is_shared(const struct residency *residency, const struct space *space,
                         uint64_t number);

uint64_t residency_bytes(const struct residency *residency);

/* Returns the size of the largest table, which must stay within twice MAX_INDEXED. */
uint32_t residency_entries(const struct residency *residency);

#endif
