/* replay/match/locate.c - from a page of a matched region to its process and its address. */
#include "replay/match/matcher.h"

static const struct schedule_region *listed_at(const struct matcher *matcher, uint32_t region)
{
    return &g_array_index(matcher->schedule->regions, struct schedule_region, region);
}

static const struct space *space_of(const struct matcher *matcher, uint32_t region)
{
    const struct space *space = matcher->spaces->all->pdata[matcher->matches[region].space];

    return space && space->live ? space : NULL;
}

bool matcher_task(const struct matcher *matcher, uint32_t region, struct task *task)
{
    const struct space *space = space_of(matcher, region);

    if (space)
        *task = (struct task){ space->id, space_live_thread(space) };
    return space != NULL;
}

/* Returns the address that the schedule's offsets count from. */
static uint64_t base_of(const struct matcher *matcher, uint32_t region, const struct region *live)
{
    const struct schedule_region *listed = listed_at(matcher, region);
    const uint64_t alignment = MAX(listed->alignment, 1);

    return live->base + -live->base % alignment - -listed->address % alignment;
}

static bool owns(const struct space *space, const struct region *live, uint64_t address)
{
    const struct extent *extent = regions_find(&space->regions, address);

    return extent && extent->region == live;
}

static bool reaches(const struct space *space, const struct region *live, uint64_t start,
                    uint64_t size)
{
    const uint64_t low = MAX(start, live->low), high = MIN(start + size, live->high);

    return low < high && (owns(space, live, low) || owns(space, live, high - 1));
}

static bool stands_in_at(const struct matcher *matcher, uint32_t region, const struct region *live,
                         uint64_t address)
{
    if (!matcher->matches[region].stands_in ||
        address - live->base >= listed_at(matcher, region)->identity.size)
        return false;

    const struct extent *extent = regions_find(&space_of(matcher, region)->regions, address);

    return extent && extent->region->identity.kind == REGION_ANON;
}

static uint64_t align_page(const struct region *live, uint64_t exact, uint64_t size)
{
    const uint64_t down = exact & ~(HUGE_PAGE_SIZE - 1);
    const uint64_t nearest = (exact + HUGE_PAGE_SIZE / 2) & ~(HUGE_PAGE_SIZE - 1);
    const bool small = live->high - live->low < HUGE_PAGE_SIZE;

    /* The nearest can miss a small region altogether. */
    if (small && exact != down && (nearest >= live->high || nearest + size <= live->low))
        return nearest == down ? down + HUGE_PAGE_SIZE : down;
    return nearest;
}

static void remember_extent(struct matcher *matcher, uint32_t region, const struct region *live,
                            struct task task, uint64_t address)
{
    const struct extent *extent = regions_find(&space_of(matcher, region)->regions, address);

    if (extent && extent->region == live)
        matcher->last = (typeof(matcher->last)){ region, task, base_of(matcher, region, live),
                                                 extent->mapping.start, extent->mapping.end };
}

enum location matcher_locate(struct matcher *matcher, uint32_t region, int64_t offset,
                             struct task *task, uint64_t *address)
{
    *address = matcher->last.base + (uint64_t)offset;
    *task = matcher->last.task;
    if (region == matcher->last.region && *address >= matcher->last.start &&
        *address < matcher->last.end)
        return LOCATION_FOUND;
    if (matcher->matches[region].quality < MATCH_SIMILAR)
        return LOCATION_UNMATCHED;
    if (!matcher_task(matcher, region, task))
        return LOCATION_EXITED;

    const struct space *space = space_of(matcher, region);
    const struct region *live = space->regions.all->pdata[matcher->matches[region].region];
    const uint64_t size = matcher->schedule->page_size;
    const uint64_t exact = base_of(matcher, region, live) + (uint64_t)offset;

    *address = size < HUGE_PAGE_SIZE ? exact : align_page(live, exact, size);
    if (!reaches(space, live, *address, size) && !stands_in_at(matcher, region, live, *address))
        return LOCATION_UNMAPPED;
    if (size < HUGE_PAGE_SIZE)
        remember_extent(matcher, region, live, *task, exact);
    matcher->largest_shift =
        MAX(matcher->largest_shift, MAX(exact, *address) - MIN(exact, *address));
    return LOCATION_FOUND;
}

bool matcher_locate_exactly(const struct matcher *matcher, uint32_t region, int64_t offset,
                            struct task *task, uint64_t *address)
{
    if (matcher->matches[region].quality < MATCH_SIMILAR || !matcher_task(matcher, region, task))
        return false;

    const struct space *space = space_of(matcher, region);
    const struct region *live = space->regions.all->pdata[matcher->matches[region].region];

    *address = base_of(matcher, region, live) + (uint64_t)offset;
    return owns(space, live, *address) || stands_in_at(matcher, region, live, *address);
}

enum drift matcher_drift(const struct matcher *matcher, uint32_t region, uint32_t former,
                         uint64_t *displacement)
{
    const struct match *match = &matcher->matches[region];
    const struct space *space = space_of(matcher, region);

    if (!space)
        return DRIFT_NONE;

    const struct region *then = space->regions.all->pdata[former];
    const struct region *now = space->regions.all->pdata[match->region];

    *displacement = now->base - then->base;
    if (match->quality < MATCH_SIMILAR || then->origin != now->origin)
        return DRIFT_MISTAKEN;
    return then == now ? DRIFT_NONE : DRIFT_REMAPPED;
}
