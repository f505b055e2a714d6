#include "replay/match/layout.h"

#include "common/base/index.h"
#include "replay/move/kernel.h"

enum {
    MOST_LOOKED_BACK = 256
};

static const struct schedule_region *region_at(const struct layout *layout, uint32_t region)
{
    return &g_array_index(layout->schedule->regions, struct schedule_region, region);
}

static GArray *unplaced_at(const struct layout *layout, uint64_t address)
{
    return g_hash_table_lookup(layout->unplaced, GSIZE_TO_POINTER(address));
}

void layout_init(struct layout *layout, const struct schedule *schedule)
{
    *layout = (struct layout){
        .schedule = schedule,
        .unplaced = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .placed = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
    };
}

void layout_release(struct layout *layout)
{
    g_hash_table_unref(layout->unplaced);
    g_array_unref(layout->placed);
}

void layout_add(struct layout *layout, uint32_t region)
{
    const struct schedule_region *listed = region_at(layout, region);
    GArray *regions = unplaced_at(layout, listed->address);

    if (!listed->address || listed->identity.kind != REGION_ANON || listed->identity.thread)
        return;
    if (!regions) {
        regions = g_array_new(FALSE, FALSE, sizeof(region));
        g_hash_table_insert(layout->unplaced, GSIZE_TO_POINTER(listed->address), regions);
    }
    g_array_append_val(regions, region);
}

void layout_note(struct layout *layout, uint32_t region, const struct region *live)
{
    const struct schedule_region *listed = region_at(layout, region);
    const bool agrees = layout->is_known && live->base - listed->address == layout->displacement;
    GArray *unplaced = unplaced_at(layout, listed->address);

    if (!listed->address)
        return;
    if (!agrees)
        g_array_set_size(layout->placed, 0);
    layout->displacement = live->base - listed->address;
    layout->is_known = true;
    if (listed->identity.kind == REGION_ANON)
        g_array_append_val(layout->placed, region);
    for (guint i = 0; unplaced && i < unplaced->len; i++)
        if (g_array_index(unplaced, uint32_t, i) == region)
            g_array_remove_index(unplaced, i);
}

/* Returns the latest of the placed regions that the recorded address lay in, or NO_INDEX. */
static uint32_t former_at(const struct layout *layout, uint64_t address)
{
    for (guint back = 1; back <= MIN(layout->placed->len, MOST_LOOKED_BACK); back++) {
        const uint32_t region = g_array_index(layout->placed, uint32_t, layout->placed->len - back);

        if (address - region_at(layout, region)->address < region_at(layout, region)->identity.size)
            return region;
    }
    return NO_INDEX;
}

struct sighting layout_find(const struct layout *layout, const struct region *live)
{
    const uint64_t address = live->base - layout->displacement, size = live->identity.size;
    const GArray *unplaced = layout->is_known ? unplaced_at(layout, address) : NULL;
    struct sighting sighting = { NO_INDEX, NO_INDEX };

    for (guint i = 0; unplaced && i < unplaced->len; i++) {
        const uint32_t region = g_array_index(unplaced, uint32_t, i);
        const uint64_t recorded = region_at(layout, region)->identity.size;

        if (recorded == size)
            return (struct sighting){ region, NO_INDEX };

        if (sighting.born != NO_INDEX || i >= MOST_LOOKED_BACK)
            continue;

        /* The sizes may differ only where freed ground begins. */
        const uint32_t former = former_at(layout, address + MIN(size, recorded));

        if (former != NO_INDEX)
            sighting = (struct sighting){ region, recorded < size ? former : region };
    }
    /* The first of its size has no order to be wrong, and the kernel aligns whole huge pages. */
    if (sighting.born == NO_INDEX && live->identity.order && size % HUGE_PAGE_SIZE)
        sighting.stand_in = former_at(layout, address);
    return sighting;
}
