/* common/perf/feed.h - a process tree's perf events on every CPU, merged into time order. */
#ifndef COMMON_PERF_FEED_H
#define COMMON_PERF_FEED_H

#include "common/base/diag.h"
#include "common/perf/decode.h"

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
};

typedef void feed_handler(void *context, struct perf_event *event);

struct feed;

/*
 * Opens the events on `pid` and all that it will start; they begin at its next exec. Times are
 * those of clock_now(). Returns 0, or -errno with diag filled.
 */
int feed_open(struct feed **feed, const struct event_request *requests, size_t nr_requests,
              int32_t pid, struct diag *diag);

/* Sleeps until a ring wants emptying, `fd` is readable or clock_now() reaches `deadline`. */
void feed_wait(struct feed *feed, int fd, uint64_t deadline);

/* Empties the rings into memory, so that long work elsewhere loses nothing. */
void feed_collect(struct feed *feed);

/* Hands over every event up to `until`. One that arrives late gets the last time handed over. */
void feed_deliver(struct feed *feed, uint64_t until, feed_handler *handler, void *context);

/* Stops the events and hands over the rest, with any loss not yet reported. Returns the time. */
uint64_t feed_stop(struct feed *feed, feed_handler *handler, void *context);

/* Returns for how much of the workload's CPU time the events of `stream` were on their PMU. */
uint64_t feed_running_ns(const struct feed *feed, int32_t stream);

void feed_close(struct feed *feed);

#endif
