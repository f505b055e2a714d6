/* analyze/hotness/ahead.h - which page a consumer of activity should prefetch for. */
#ifndef ANALYZE_HOTNESS_AHEAD_H
#define ANALYZE_HOTNESS_AHEAD_H

#include "analyze/memory/activity.h"
#include "common/base/speed.h"

static inline uint32_t page_ahead(const struct activity *it, const struct activity *end)
{
    return it[end - it > PREFETCH_AHEAD ? PREFETCH_AHEAD : 0].page;
}

#endif
