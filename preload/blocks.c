/* preload/blocks.c - tell a large block's free from the others without asking the allocator. */
#include <stdatomic.h>

#include "preload/preload.h"

enum {
    BUCKET_BITS = 13,
    NR_BUCKETS = 1 << BUCKET_BITS,
    BUCKET_SIZE = 16
};

/* Nearly every free ends at this small array. */
static _Atomic uint8_t occupancy[NR_BUCKETS];
static _Atomic uintptr_t buckets[NR_BUCKETS][BUCKET_SIZE];

static size_t bucket_of(uintptr_t address)
{
    return (size_t)((address * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - BUCKET_BITS));
}

static bool exchange(size_t bucket, uintptr_t from, uintptr_t to)
{
    for (size_t i = 0; i < BUCKET_SIZE; i++) {
        uintptr_t expected = from;

        if (buckets[bucket][i] == from &&
            atomic_compare_exchange_strong(&buckets[bucket][i], &expected, to))
            return true;
    }
    return false;
}

bool blocks_add(uintptr_t address)
{
    const size_t bucket = bucket_of(address);

    /* It is still there if it was freed through an allocator's own interface. */
    if (exchange(bucket, address, address))
        return true;
    if (!exchange(bucket, 0, address))
        return false;
    occupancy[bucket]++;
    return true;
}

bool blocks_remove(uintptr_t address)
{
    const size_t bucket = bucket_of(address);

    if (!occupancy[bucket] || !exchange(bucket, address, 0))
        return false;
    occupancy[bucket]--;
    return true;
}
