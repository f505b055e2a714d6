/*
 * analyze/memory/order.h - when, between two scans, the pages came that had no fault of their own.
 *
 * Those next to a touched page, within 2 MiB, came with it: a huge page, or fault-around. The rest
 * were filled by the kernel or moved by mremap. They come first if as many pages left, or if they
 * continue such pages of the scan before. Otherwise they come in the longest pause between
 * references, where the kernel had time. Among many more pages that came and went, they are the
 * latest of those, and come last.
 */
#ifndef ANALYZE_MEMORY_ORDER_H
#define ANALYZE_MEMORY_ORDER_H

#include "analyze/memory/reference.h"
#include "common/space/regions.h"

struct between_scans {
    const GArray *before, *after; /* struct page_run */
    uint64_t start, end;          /* times */
    GArray *waiting;              /* struct reference */
    uint64_t next_guessed;        /* where a fill was under way at the scan before; or 0 */
    const struct regions *regions;
    uint64_t origin; /* what to take from a region's time of birth */
};

struct order_sink {
    void (*reference)(void *context, struct reference *reference);
    void (*untouched)(void *context, uint64_t page, bool is_guess);
    void *context;
};

/* Hands over every waiting reference and every new page without a touch, in the likeliest order. */
void order_arrivals(const struct between_scans *between, const struct order_sink *sink);

#endif
