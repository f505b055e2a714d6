/*
 * analyze/hotness/held_out.h - the share of accesses that the hottest N pages serve, measured on
 * samples that had no part in choosing those pages.
 *
 * Each half of the blocks ranks the pages for the other half to score. How widely neighbours are
 * pooled is decided for each N within the ranking half, whose two folds score each other.
 */
#ifndef ANALYZE_HOTNESS_HELD_OUT_H
#define ANALYZE_HOTNESS_HELD_OUT_H

#include "analyze/hotness/heat.h"

struct held_out;

/* There must be some weight. Free with g_free. */
struct held_out *held_out_new(const struct heat *heat);

double held_out_share(const struct held_out *held_out, double nr_pages);

/* Returns how many pages serve `share`. */
uint64_t held_out_pages(const struct held_out *held_out, double share);

/* Returns the wider of the two halves' pooling levels at that size. */
uint32_t held_out_level(const struct held_out *held_out, double nr_pages);

#endif
