/* common/perf/ring.h - the buffer through which the kernel hands over an event's records. */
#ifndef COMMON_PERF_RING_H
#define COMMON_PERF_RING_H

#include <glib.h>
#include <linux/perf_event.h>
#include <stdint.h>

struct ring {
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size; /* of the data; a power of two */
};

/* Returns 0, or -errno: -EPERM means that `size` is over the locked-memory limit. */
int ring_map(struct ring *ring, int fd, size_t size);

/* Moves all waiting records, whole and in order, to the end of `records`. */
void ring_take(struct ring *ring, GByteArray *records);

void ring_unmap(struct ring *ring);

#endif
