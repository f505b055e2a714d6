/* replay/launch.h - the nodes of a replay, and the conditions under which its workload starts. */
#ifndef REPLAY_LAUNCH_H
#define REPLAY_LAUNCH_H

#include "common/numa/tiers.h"
#include "common/schedule/schedule.h"
#include "common/target/workload.h"

struct launch_request {
    const char *fast_list, *slow_list; /* NULL to have a node chosen */
    bool dry_run;
    bool is_running; /* the workload is: only the tiers are chosen */
};

/* Starts zeroed. */
struct launch {
    struct tiers tiers; /* in a dry run, the rehearsal's nodes and no CPUs */
    bool no_huge_pages;
    struct bitmask *slow_nodes; /* NULL to leave the memory policy alone */
    struct tracker *tracker;    /* NULL to preload nothing */
    struct bitmask *cpus;       /* NULL to leave the affinity alone */
};

/* Returns 0, or -errno with diag filled. Call launch_release in either case. */
int launch_plan(struct launch *launch, const struct launch_request *request, uint64_t page_size,
                struct diag *diag);

/* A workload_setup, whose context is the launch. */
int launch_apply(const void *context);

/* The same, but bound to the fast tier: a baseline that spilled would hide the slowdown. */
int launch_apply_all_fast(const void *context);

/* Forks the workload of a replay, with its allocations tracked if the schedule has sites. */
int launch_prepare(struct launch *launch, struct workload *workload, char *const *command,
                   const struct schedule *schedule, struct diag *diag);

void launch_release(struct launch *launch);

#endif
