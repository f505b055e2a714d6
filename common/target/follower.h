/*
 * common/target/follower.h - follow a running workload: the kernel's events and recurring scans
 * of /proc, as one stream in time order. Recording and replay see the same regions through it.
 */
#ifndef COMMON_TARGET_FOLLOWER_H
#define COMMON_TARGET_FOLLOWER_H

#include "common/perf/feed.h"
#include "common/space/spaces.h"
#include "common/target/scan.h"
#include "common/target/tracker.h"

/* Called after `spaces` has taken the event. Either may be NULL. */
struct follower_sink {
    void (*sample)(void *context, struct perf_sample *sample);
    void (*observation)(void *context, const struct observation *observation);
    void *context;
};

/* Other modules only read it. */
struct follower {
    struct spaces spaces;
    uint64_t time;         /* everything up to it has been delivered */
    uint64_t nr_throttles; /* times that the kernel paused sampling */
    uint64_t scan_ns;      /* CPU time spent on scans */

    struct feed *feed;
    struct tracker *tracker; /* may be NULL */
    struct follower_sink sink;
    struct diag *diag;
    GArray *cpu_clocks; /* int: one for each thread that was opened */
    bool is_attached;
    bool has_lost_events;
    GHashTable *scan_states;       /* by pid */
    struct scan_state *last_state; /* the one last looked up, or NULL */
    uint64_t start;
    uint64_t next_scan, earliest_scan;
    double scan_share;
    bool skips_pages;
    bool forgets_history;
};

/*
 * Follows `pid` from its next exec, with the given events besides its own; for running processes
 * give ATTACH_LATER, and see attachment.h. The diag must outlive the follower. Returns 0 or
 * -errno; call follower_close in either case.
 */
int follower_open(struct follower *follower, int32_t pid, const struct event_request *requests,
                  size_t nr_requests, struct follower_sink sink, struct diag *diag);

/* Adds the allocations that the tracker reports. It may be NULL, and must outlive the follower. */
void follower_add_tracker(struct follower *follower, struct tracker *tracker);

/*
 * Follows a running thread of `pid`, and all that it will start. Returns 0, or -errno with diag
 * filled: -ESRCH if it has gone.
 */
int follower_add_thread(struct follower *follower, uint32_t pid, uint32_t tid, struct diag *diag);

/* Names a running process, before its threads are added. */
void follower_add_process(struct follower *follower, uint32_t pid, const char *program);

/* Ends a thread of an added process that could not be added itself. */
void follower_drop_thread(struct follower *follower, uint32_t pid, uint32_t tid);

/* Scans a process whose threads have just been added, ahead of their events. */
void follower_scan_added(struct follower *follower, uint32_t pid);

/* Ends a process, whether or not it has exited. An attached follower ignores it from here on. */
void follower_drop_process(struct follower *follower, uint32_t pid);

/* Delivers all that has happened, without waiting. */
void follower_catch_up(struct follower *follower);

/* Waits for work, for `fd` or for `deadline`; then delivers what has happened. */
void follower_advance(struct follower *follower, int fd, uint64_t deadline);

/* Has the next scan of `pid` reported even if it equals the last: a page has come meanwhile. */
void follower_note_touch(struct follower *follower, uint32_t pid);

/* The same if the last scan lacks the address: the next will tell whether it is resident. */
void follower_note_access(struct follower *follower, uint32_t pid, uint64_t address);

/* Asks for an early scan: an address was in no known mapping. */
void follower_want_scan(struct follower *follower);

/* Keeps scans to this share of one CPU, if that is less than they take otherwise. */
void follower_limit_scans(struct follower *follower, double share);

/* Leaves the resident pages out of the scans, which are then cheap at any footprint. */
void follower_skip_pages(struct follower *follower);

/*
 * Keeps memory flat however much is mapped over time. Extents stay true, but the identities of
 * their regions mean nothing.
 */
void follower_forget_history(struct follower *follower);

/* Returns the pause with which long work keeps the kernel's rings from filling. */
struct pause follower_pause(struct follower *follower);

/* Stops the events and delivers the rest. */
void follower_stop(struct follower *follower);

/* Returns the user and kernel CPU time of the whole workload so far. */
uint64_t follower_cpu_ns(const struct follower *follower);

/* Does nothing to a zeroed or closed follower. */
void follower_close(struct follower *follower);

#endif
