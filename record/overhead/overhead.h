/* record/overhead/overhead.h - what a recording costs, and holding it to --max-overhead. */
#ifndef RECORD_OVERHEAD_OVERHEAD_H
#define RECORD_OVERHEAD_OVERHEAD_H

#include "record/overhead/account.h"
#include "record/overhead/governor.h"
#include "record/sources/source.h"

/* Starts zeroed. */
struct overhead {
    struct account account;
    struct governor governor; /* without a budget, sampling is left as it was asked for */
    struct spending spending;
    bool has_switched; /* at the last update */
    bool has_thinned_touches;
};

/*
 * Appends the plan's events to `requests`. With a budget, it measures what they cost, and each
 * becomes a ladder of events with longer periods. Returns 0, or -errno with diag filled.
 */
int overhead_plan(struct overhead *overhead, double budget, const struct source_ops *source,
                  const struct source_plan *plan, GArray *requests, struct diag *diag);

/* Takes the workload's CPU time so far, and switches the follower's events if it must. */
void overhead_update(struct overhead *overhead, const struct source_plan *plan,
                     struct follower *follower, uint64_t workload_ns);

/* Returns the `overhead` of an end record (docs/formats.md). Warns of a budget that was missed. */
json_t *overhead_report(const struct overhead *overhead, struct diag *diag);

#endif
