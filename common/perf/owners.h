/*
 * common/perf/owners.h - let only one event report on each thread in each ring.
 *
 * A thread that is born while its parent's events are being opened inherits some of them, and
 * then gets a whole set of its own. The event that speaks for it first is its owner.
 */
#ifndef COMMON_PERF_OWNERS_H
#define COMMON_PERF_OWNERS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct owners {
    GHashTable *threads;
    uint64_t nr_doubled; /* threads for which a second event has spoken */
};

void owners_init(struct owners *owners);
void owners_release(struct owners *owners);

/* True if the event `id`, which is never 0, owns the thread in `ring`. */
bool owners_admit(struct owners *owners, uint32_t tid, const void *ring, uint64_t id);

/* True if any event has spoken for the thread. */
bool owners_know(const struct owners *owners, uint32_t tid);

/* For a thread that begins or ends, since a tid can be used again. */
void owners_forget(struct owners *owners, uint32_t tid);

#endif
