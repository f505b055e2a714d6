#include "record/scribe/recent.h"

#include "common/space/position.h"

static size_t slot_of(uint32_t pid, uint64_t key)
{
    return (key + ((uint64_t)pid << 32)) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS);
}

struct neighbourhood *recent_neighbourhood(struct recent *recent, const struct space *space,
                                           uint64_t address)
{
    const uint64_t number = address >> NEIGHBOURHOOD_SHIFT;
    struct neighbourhood *near = &recent->neighbourhoods[slot_of(space->pid, number)];
    struct position position;

    if (near->epoch == recent->epoch && near->pid == space->pid && address >= near->start &&
        address < near->end)
        return near;

    const struct extent *extent = regions_find(&space->regions, address);

    *near = (struct neighbourhood){ .epoch = recent->epoch, .pid = space->pid };
    if (extent) {
        near->start = MAX(extent->mapping.start, number << NEIGHBOURHOOD_SHIFT);
        near->end = MIN(extent->mapping.end, (number + 1) << NEIGHBOURHOOD_SHIFT);
        near->may_have_names = position_of_data(&space->regions, address, &position);
    }
    return near;
}

bool recent_is_new_code(struct recent *recent, uint32_t pid, uint64_t ip)
{
    struct seen_code *seen = &recent->code[slot_of(pid, ip)];

    if (seen->epoch == recent->epoch && seen->ip == ip && seen->pid == pid)
        return false;
    *seen = (struct seen_code){ recent->epoch, ip, pid };
    return true;
}
