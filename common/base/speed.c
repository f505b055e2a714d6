#include "common/base/speed.h"

#include <glib.h>
#include <sys/mman.h>

#include "common/base/units.h"

void *random_access_alloc(size_t count, size_t size)
{
    uint8_t *memory = g_malloc0_n(MAX(count, 1), size);
    const size_t before = -(uintptr_t)memory % HUGE_PAGE_SIZE;

    if (count * size > before)
        madvise(memory + before, count * size - before, MADV_HUGEPAGE);
    return memory;
}
