/*
 * analyze/policies/parts/scanner.h - Linux's NUMA scanner, which arms slow pages for hint faults.
 *
 * It keeps no mark on the pages that it passes. Each slow page is `armed_by` a pass, which may be
 * yet to come, and whether and when that happened follows from where the scanner is.
 */
#ifndef ANALYZE_POLICIES_PARTS_SCANNER_H
#define ANALYZE_POLICIES_PARTS_SCANNER_H

#include "analyze/policies/parts/calendar.h"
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

    /* Armed pages for which an unsampled access has been drawn. */
    struct calendar calendar;
    uint64_t *is_undrawn; /* a bit for each other slow page */
    double horizon_ns; /* a later access is not drawn: the next pass does, from fresher samples */
};

void scanner_init(struct scanner *scanner, struct touches *touches, struct scanner_setup setup);
void scanner_release(struct scanner *scanner);

void scanner_tick(struct scanner *scanner);

/* Returns an armed page that an unsampled access has reached, or NO_INDEX. Disarm it. */
static inline uint32_t scanner_next_fault(const struct scanner *scanner)
{
    return calendar_first(&scanner->calendar);
}

/* Leaves the page alone until the scanner next comes by. Also for one that has changed tier. */
static inline void scanner_disarm(struct scanner *scanner, uint32_t page)
{
    const uint64_t is_slow = scanner->touches->tiering->tier[page] == TIER_SLOW;
    uint64_t *word = &scanner->is_undrawn[page / 64];

    *word = (*word & ~(UINT64_C(1) << page % 64)) | is_slow << page % 64;
    if (is_slow)
        scanner->touches->pages[page].armed_by = scanner->pass + (page < scanner->cursor);
    calendar_remove(&scanner->calendar, page);
}

/* Arms a page that has just been demoted, out of turn. */
void scanner_arm(struct scanner *scanner, uint32_t page);

/* For an armed page; 0 if out of turn. Later passes skip it, and so do not renew this time. */
uint64_t scanner_armed_at(const struct scanner *scanner, uint32_t page);

/* For a slow page. */
static inline bool scanner_is_armed(const struct scanner *scanner, uint32_t page)
{
    return scanner->touches->pages[page].armed_by < scanner->pass + (page < scanner->cursor);
}

#endif
