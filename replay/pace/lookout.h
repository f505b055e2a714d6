/* replay/pace/lookout.h - see which of a schedule's anchors a live workload has reached. */
#ifndef REPLAY_PACE_LOOKOUT_H
#define REPLAY_PACE_LOOKOUT_H

#include "replay/match/matcher.h"

/*
 * Returns the last anchor from `first` to before `end` that has been reached, or NO_INDEX. Runs on
 * the matcher's thread.
 */
uint32_t lookout_find(const struct matcher *matcher, struct kernel kernel, uint32_t first,
                      uint32_t end);

#endif
