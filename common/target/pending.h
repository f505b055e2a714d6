/*
 * common/target/pending.h - keep a scan from telling what undelivered events will.
 *
 * /proc shows neighbouring mappings merged, while their events give them one by one. A region
 * that was born from the former would have another size and thread than in the next run.
 */
#ifndef COMMON_TARGET_PENDING_H
#define COMMON_TARGET_PENDING_H

#include "common/perf/feed.h"
#include "common/space/spaces.h"

/*
 * Rewrites mappings that have just been read from /proc: wherever the feed has a mapping event
 * waiting, they show what the space already knows. The kernel writes that event before /proc can
 * show the change. Returns false if an exec is waiting, so that they may be another program's.
 */
bool pending_hold_back(struct feed *feed, const struct space *space, GArray *mappings);

#endif
