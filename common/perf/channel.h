/* common/perf/channel.h - one event on one CPU: a ring, and the threads that write to it. */
#ifndef COMMON_PERF_CHANNEL_H
#define COMMON_PERF_CHANNEL_H

#include "common/perf/feed.h"
#include "common/perf/ring.h"

struct channel_counts {
    uint64_t running_ns, lost;
};

struct channel {
    struct event_request request;
    uint32_t cpu;
    GArray *taps; /* struct perf_group, one for each thread opened; the first holds the ring */
    struct channel_counts closed; /* of the taps that have been pruned */
    struct ring ring;

    /* The feed's. */
    GByteArray *records;   /* taken from the ring, not yet handed over */
    size_t at;             /* of the next record in them */
    uint64_t time;         /* of that record */
    uint64_t clock_offset; /* from its records' times to ours */
    uint64_t reported_loss;
};

/* With `at_exec` its event starts at the thread's next exec; otherwise at once. */
struct channel *channel_new(const struct event_request *request, uint32_t cpu, bool at_exec);

/* Takes void * to serve as a GPtrArray's free function. */
void channel_free(void *data);

/*
 * Opens the event on a thread and all that it will start. The first thread gets a ring of
 * `ring_bytes`, which wakes `epoll`. Returns 0, or -errno with the channel as it was: -ENOBUFS
 * if the ring is too large, -ESRCH if the thread has gone, and else with diag filled.
 */
int channel_open(struct channel *channel, int32_t tid, size_t ring_bytes, int epoll,
                 struct diag *diag);

/* Undoes the last channel_open. */
void channel_close_last(struct channel *channel);

/* Closes the events of threads that have gone with all their descendants. */
void channel_prune(struct channel *channel);

/* Starts or stops the event in every thread, those that inherited it too. */
void channel_switch(struct channel *channel, bool on);

struct channel_counts channel_count(const struct channel *channel);

#endif
