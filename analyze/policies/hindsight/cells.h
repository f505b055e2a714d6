/*
 * analyze/policies/hindsight/cells.h - a history's samples, pooled over pages and windows.
 *
 * A cell is a group of pages in an epoch of windows. Its exposure is the cost of all the samples
 * taken while each of its pages was resident, so its cost over its exposure is a page's share.
 */
#ifndef ANALYZE_POLICIES_HINDSIGHT_CELLS_H
#define ANALYZE_POLICIES_HINDSIGHT_CELLS_H

#include "analyze/policies/hindsight/history.h"

struct pooling {
    uint32_t level; /* of the groups; see pages.h */
    uint32_t shift; /* an epoch has 2 to this power of windows */
};

/* Those of one group at a time. */
struct cells {
    const struct history *history;
    const double *clock; /* by window, and one past the last: the cost of all samples before it */
    struct pooling pooling;
    uint32_t next_group;
    uint32_t first_life, end_life; /* the group's, as positions in the history's `by_page` */
    uint32_t *epochs, nr_epochs;   /* those with some cost, in order */
    double *cost, *exposure;       /* by epoch; valid for those */
    double *part_cost;             /* by a visit's part; valid for the group's visits */
    int32_t *arriving;             /* scratch, by window */
};

void cells_init(struct cells *cells, const struct history *history, const double *clock,
                struct pooling pooling);
void cells_release(struct cells *cells);

/* Turns to a later group: that of the life at this position in the history's `by_page`. */
void cells_gather(struct cells *cells, uint32_t position);

static inline struct period cells_period(const struct cells *cells, uint32_t epoch)
{
    const uint32_t shift = cells->pooling.shift;

    return (struct period){ epoch << shift, MIN((epoch + 1) << shift, cells->history->nr_windows) };
}

/* Returns the exposure of one life in the epoch. */
static inline double cells_exposure_of(const struct cells *cells, struct period lifetime,
                                       uint32_t epoch)
{
    const struct period period = cells_period(cells, epoch);
    const uint32_t begin = MAX(period.begin, lifetime.begin), end = MIN(period.end, lifetime.end);

    return begin < end ? cells->clock[end] - cells->clock[begin] : 0;
}

#endif
