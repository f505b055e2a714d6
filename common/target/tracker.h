/* common/target/tracker.h - preload the allocation library into a workload, and read its reports.
 */
#ifndef COMMON_TARGET_TRACKER_H
#define COMMON_TARGET_TRACKER_H

#include "common/base/diag.h"
#include "common/space/spaces.h"

struct tracker;

/* Finds the library and makes its ring. Returns 0, or -errno with diag filled. */
int tracker_open(struct tracker **tracker, struct diag *diag);

/* A workload_setup, whose context is the tracker or NULL: it sets the child's environment. */
int tracker_apply(const void *context);

/* Empties the ring into memory. */
void tracker_collect(struct tracker *tracker);

/*
 * Gives the next collected observation up to `until`, or returns false. `spaces` must have taken
 * all events before `until`, and none after.
 */
bool tracker_next(struct tracker *tracker, const struct spaces *spaces, uint64_t until,
                  struct observation *observation);

/* Gives an observation of the records that were lost since the last call, or returns false. */
bool tracker_next_loss(struct tracker *tracker, struct observation *observation);

/* Takes each observation after `spaces` has, to warn of programs that end without the library. */
void tracker_observe(struct tracker *tracker, const struct spaces *spaces,
                     const struct observation *observation, struct diag *diag);

/* Warns of lost records, and of programs that are still running without the library. */
void tracker_conclude(struct tracker *tracker, struct diag *diag);

/* Takes NULL too. */
void tracker_close(struct tracker *tracker);

#endif
