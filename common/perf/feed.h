/* common/perf/feed.h - a process tree's perf events on every CPU, merged into time order. */
#ifndef COMMON_PERF_FEED_H
#define COMMON_PERF_FEED_H

#include "common/base/diag.h"
#include "common/perf/decode.h"
#include "common/perf/owners.h"

struct event_request {
    /* The event and its own sample fields. The feed adds time, thread and inheritance. */
    struct perf_event_attr attr;
    int32_t stream;     /* or LOSS_OF_OBSERVATIONS, for mapping and process events */
    size_t ring_bytes;  /* per CPU; halved until the locked-memory limit allows */
    const GArray *cpus; /* int32_t: those that have the event's PMU; NULL for all */
    uint64_t auxiliary; /* see perf_group_open */
    /*
     * Keeps perf's own clock, without which the kernel takes an interrupt for every PEBS sample.
     * Only for a machine where perf_clock_offset succeeds.
     */
    bool batched;
    /* A stream can have a ladder of events with different periods: see feed_select. */
    uint32_t rung;
    bool dormant; /* starts switched off */
};

typedef void feed_handler(void *context, struct perf_event *event);

struct feed;

/* In place of a pid: running threads will be named one by one. */
enum {
    ATTACH_LATER = 0
};

/*
 * Opens the events on `pid` and all that it will start; they begin at its next exec. Times are
 * those of clock_now(). Returns 0, or -errno with diag filled.
 */
int feed_open(struct feed **feed, const struct event_request *requests, size_t nr_requests,
              int32_t pid, struct diag *diag);

/*
 * Starts the events of an ATTACH_LATER feed on a thread and all that it will start. All threads
 * share the rings. A thread that has inherited them too still gives each sample, mapping and exec
 * once. Returns 0, or -errno with diag filled and nothing opened: -ESRCH if the thread has gone.
 */
int feed_attach(struct feed *feed, int32_t tid, struct diag *diag);

/* Returns how many files feed_attach opens. */
size_t feed_files_per_thread(const struct feed *feed);

/* Closes the files of attached threads that have gone with all their descendants. */
void feed_prune(struct feed *feed);

/* Tells which threads an ATTACH_LATER feed has handed over, or seen switched in. */
const struct owners *feed_owners(const struct feed *feed);

/*
 * Runs only the stream's events of that rung, in every thread. A change of period would not reach
 * inherited events. A thread that is born during the call can miss it, so repeat it later.
 */
void feed_select(struct feed *feed, int32_t stream, uint32_t rung);

/* Sleeps until a ring wants emptying, `fd` is readable or clock_now() reaches `deadline`. */
void feed_wait(struct feed *feed, int fd, uint64_t deadline);

/* Empties the rings into memory, so that long work elsewhere loses nothing. */
void feed_collect(struct feed *feed);

/* Hands over every event up to `until`. One that arrives late gets the last time handed over. */
void feed_deliver(struct feed *feed, uint64_t until, feed_handler *handler, void *context);

/* Shows the mapping and process events that have not been handed over yet, in any order. */
void feed_peek(struct feed *feed, feed_handler *handler, void *context);

/* Stops the events and hands over the rest, with any loss not yet reported. Returns the time. */
uint64_t feed_stop(struct feed *feed, feed_handler *handler, void *context);

/* Returns for how much of the workload's CPU time the events of `stream` were on their PMU. */
uint64_t feed_running_ns(const struct feed *feed, int32_t stream);

void feed_close(struct feed *feed);

#endif
