#include "common/input/hold.h"

#include <sys/mman.h>

static void let_go(const struct hold *hold, size_t from, size_t to)
{
    if (from < to && to <= hold->size)
        madvise((void *)(hold->start + from), to - from, MADV_DONTNEED);
}

void hold_nothing(struct hold *hold)
{
    let_go(hold, 0, hold->size);
    hold->from = 0;
}

void hold_advance(struct hold *hold, size_t position)
{
    const size_t to = (position / HOLD_STRIDE - 1) * HOLD_STRIDE;

    let_go(hold, hold->from, to);
    hold->from = to;
}
