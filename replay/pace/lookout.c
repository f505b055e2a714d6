#include "replay/pace/lookout.h"

#include "common/base/index.h"

/* A first touch leaves its page resident, which costs the workload nothing to show. */
static bool is_reached(const struct matcher *matcher, struct kernel kernel,
                       const struct schedule_anchor *anchor)
{
    struct task task;
    uint64_t address;
    int32_t node = -1;

    if (!anchor->is_touch)
        return matcher->matches[anchor->region].quality == MATCH_EXACT;
    return matcher_locate_exactly(matcher, anchor->region, anchor->offset, &task, &address) &&
           kernel.move_pages(kernel.context, task, 1, &address, NULL, &node) == 0 && node >= 0;
}

uint32_t lookout_find(const struct matcher *matcher, struct kernel kernel, uint32_t first,
                      uint32_t end)
{
    const struct schedule_anchor *anchors = (const void *)matcher->schedule->anchors->data;

    for (uint32_t i = end; i > first; i--)
        if (is_reached(matcher, kernel, &anchors[i - 1]))
            return i - 1;
    return NO_INDEX;
}
