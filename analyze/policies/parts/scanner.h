/*
 * analyze/policies/parts/scanner.h - Linux's NUMA scanner, which arms slow pages for hint faults.
 *
 * It keeps no mark on the pages that it passes. Each page knows the number of the pass that arms
 * it next, and whether and when that happened follows from where the scanner is.
 */
#ifndef ANALYZE_POLICIES_PARTS_SCANNER_H
#define ANALYZE_POLICIES_PARTS_SCANNER_H

#include "analyze/policies/parts/page_list.h"
#include "analyze/policies/parts/touches.h"

struct scanner_setup {
    uint64_t delay_ns, period_ns; /* before the first pass; of a pass, if its speed allows */
    uint32_t step_pages;
    uint64_t tick_ns; /* between calls of scanner_tick */
};

struct scanner {
    struct touches *touches;
    struct scanner_setup setup;
    GArray *passes;       /* struct scan_pass, by number */
    uint32_t pass;        /* the present one */
    uint32_t cursor;      /* the pages below it have had this pass */
    uint32_t steps_taken; /* in this pass */
    uint64_t next_step;   /* its time */
    uint32_t *armed_by;   /* by page: a pass, which may be yet to come */

    /* Armed pages for which an unsampled access has been drawn. */
    struct page_lists calendar;
    uint32_t *due; /* by page: the tick of that access */
    uint32_t tick;
};

void scanner_init(struct scanner *scanner, struct touches *touches, struct scanner_setup setup);
void scanner_release(struct scanner *scanner);

void scanner_tick(struct scanner *scanner);

/* Returns an armed page that an unsampled access has reached, or NO_INDEX. Disarm it. */
uint32_t scanner_next_fault(const struct scanner *scanner);

/* Leaves the page alone until the scanner next comes by. */
void scanner_disarm(struct scanner *scanner, uint32_t page);

/* Arms a slow page out of turn. */
void scanner_arm(struct scanner *scanner, uint32_t page);

/* For an armed page; 0 if out of turn. Later passes skip it, and so do not renew this time. */
uint64_t scanner_armed_at(const struct scanner *scanner, uint32_t page);

/* For a slow page. */
static inline bool scanner_is_armed(const struct scanner *scanner, uint32_t page)
{
    return scanner->armed_by[page] < scanner->pass + (page < scanner->cursor);
}

#endif
