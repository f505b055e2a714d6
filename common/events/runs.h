/* common/events/runs.h - look into and compare the runs of resident pages that scans give. */
#ifndef COMMON_EVENTS_RUNS_H
#define COMMON_EVENTS_RUNS_H

#include "common/events/observation.h"

/* Returns the run that holds the page, or NULL. */
const struct page_run *runs_find(const GArray *runs, uint64_t page);

/*
 * Visits, in address order, each page of `these` that `those` lacks or has in another state.
 * `own` is its run in `these`, and `other` that in `those`, or NULL.
 */
void runs_compare(const GArray *these, const GArray *those,
                  void (*visit)(void *context, uint64_t page, const struct page_run *own,
                                const struct page_run *other),
                  void *context);

uint64_t runs_total(const GArray *runs);

#endif
