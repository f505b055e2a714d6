/*
 * common/target/tracker_ring.h - the shared memory through which the preloaded library reports.
 *
 * Any thread of any process writes; one reader takes. A writer never waits: it claims the next
 * slot or counts a loss. Slots are independent, so a writer that is killed halfway costs its slot
 * and holds up nobody. This header needs only libc.
 */
#ifndef COMMON_TARGET_TRACKER_RING_H
#define COMMON_TARGET_TRACKER_RING_H

#include <stdatomic.h>
#include <stdint.h>

/* "DEVICE:INODE:PATH". The numbers tell the ring from whatever has its path once it is gone. */
#define TRACKER_VARIABLE "PACT_ALLOCATIONS"
/* It changes with the layout. */
#define TRACKER_MAGIC UINT64_C(0x3270617474636170)

enum {
    TRACKER_SLOTS = 8192,
    TRACKER_OUTER_CALLERS = 15,
    TRACKER_SMALLEST = 64 * 1024 /* bytes in an allocation that is reported */
};

enum tracker_kind {
    TRACKER_LOADED, /* the library has started in a new program */
    TRACKER_ALLOCATED,
    TRACKER_FREED,
    TRACKER_KEPT, /* the thread's last free, of this address, has failed */
    TRACKER_VOID  /* what the reader makes of both */
};

enum tracker_state {
    TRACKER_EMPTY,
    TRACKER_WRITING,
    TRACKER_FULL
};

struct tracker_record {
    uint64_t time;          /* CLOCK_MONOTONIC_RAW: after an allocation, before a free */
    uint64_t address, size; /* a free of size 0 is of the whole allocation at that address */
    uint64_t caller;        /* a return address */
    uint64_t outer_callers[TRACKER_OUTER_CALLERS]; /* the next ones outwards, and then 0 */
    uint32_t pid, tid;
    uint32_t kind; /* enum tracker_kind */
};

struct tracker_slot {
    _Atomic uint32_t state; /* enum tracker_state */
    struct tracker_record record;
};

struct tracker_ring {
    uint64_t magic;
    _Atomic uint64_t nr_claimed, nr_written, nr_lost;
    struct tracker_slot slots[TRACKER_SLOTS];
};

static inline void tracker_ring_write(struct tracker_ring *ring,
                                      const struct tracker_record *record)
{
    struct tracker_slot *slot = &ring->slots[ring->nr_claimed++ % TRACKER_SLOTS];
    uint32_t expected = TRACKER_EMPTY;

    if (!atomic_compare_exchange_strong(&slot->state, &expected, TRACKER_WRITING)) {
        ring->nr_lost++;
        return;
    }
    slot->record = *record;
    slot->state = TRACKER_FULL;
    ring->nr_written++;
}

#endif
