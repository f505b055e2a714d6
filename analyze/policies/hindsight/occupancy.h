/* analyze/policies/hindsight/occupancy.h - the pages in each slot, changed and read by ranges. */
#ifndef ANALYZE_POLICIES_HINDSIGHT_OCCUPANCY_H
#define ANALYZE_POLICIES_HINDSIGHT_OCCUPANCY_H

#include <stdint.h>

/* A binary tree, in which node N has the children 2N and 2N + 1. */
struct occupancy {
    uint32_t nr_leaves;
    int32_t *added; /* to the node's whole range */
    int32_t *peak;  /* in its range, without what its ancestors add */
};

void occupancy_init(struct occupancy *occupancy, uint32_t nr_slots);
void occupancy_release(struct occupancy *occupancy);

/* In both, `end` is one past the last slot. An empty range has the peak 0. */
void occupancy_add(struct occupancy *occupancy, uint32_t begin, uint32_t end, int32_t change);
uint32_t occupancy_peak(const struct occupancy *occupancy, uint32_t begin, uint32_t end);

#endif
