/*
 * analyze/journal/alignment.h - find the regions whose contents begin at a boundary within them.
 *
 * An allocator that wants more alignment than mmap gives skips to the next boundary, so its
 * objects shift as the region's address does. That shows in where its regions are first touched.
 */
#ifndef ANALYZE_JOURNAL_ALIGNMENT_H
#define ANALYZE_JOURNAL_ALIGNMENT_H

#include "common/schedule/schedule.h"

/* Sets `alignment` in the regions. `first_touches` has an address for each, or 0. */
void alignment_infer(struct schedule *schedule, const uint64_t *first_touches);

#endif
