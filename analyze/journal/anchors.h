/*
 * analyze/journal/anchors.h - pick the recorded events by which a replay tells its progress.
 *
 * An anchor must come at the same point of every run: the birth of a large region, or a first
 * touch within a sweep over consecutive pages. Scattered touches often follow a random seed.
 */
#ifndef ANALYZE_JOURNAL_ANCHORS_H
#define ANALYZE_JOURNAL_ANCHORS_H

#include "common/schedule/schedule.h"

struct anchor_finder;

/* Adds anchors, without stamps, for the regions that the schedule lists. */
struct anchor_finder *anchor_finder_new(struct schedule *schedule);

/* These take the input's events in time order. */
void anchor_finder_observe(struct anchor_finder *finder, uint64_t time,
                           const struct observation *observation);
void anchor_finder_touch(struct anchor_finder *finder, uint64_t time, uint32_t pid,
                         uint64_t address);

/* Sets the regions' alignments, and frees the finder. Returns each anchor's time, as uint64_t. */
GArray *anchor_finder_finish(struct anchor_finder *finder);

#endif
