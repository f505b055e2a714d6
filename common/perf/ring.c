#include "common/perf/ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

int ring_map(struct ring *ring, int fd, size_t size)
{
    const size_t page = (size_t)getpagesize();
    uint8_t *map = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (map == MAP_FAILED)
        return -errno;
    *ring = (struct ring){ (struct perf_event_mmap_page *)map, map + page, size };
    return 0;
}

void ring_take(struct ring *ring, GByteArray *records)
{
    const uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    const size_t waiting = head - ring->control->data_tail;
    const size_t start = ring->control->data_tail & (ring->size - 1);
    const size_t before_wrap = MIN(waiting, ring->size - start);

    g_byte_array_append(records, ring->data + start, (guint)before_wrap);
    g_byte_array_append(records, ring->data, (guint)(waiting - before_wrap));
    __atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
}

void ring_unmap(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    *ring = (struct ring){ 0 };
}
