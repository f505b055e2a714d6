#include "analyze/memory/places.h"

void places_init(struct places *places)
{
    *places = (struct places){
        .all = g_array_new(FALSE, TRUE, sizeof(struct place)),
        .by_region = g_hash_table_new(NULL, NULL),
    };
    g_array_set_size(places->all, NO_PLACE + 1);
    spaces_init(&places->spaces, true);
}

void places_release(struct places *places)
{
    spaces_release(&places->spaces);
    g_clear_pointer(&places->all, g_array_unref);
    g_clear_pointer(&places->by_region, g_hash_table_unref);
}

void places_observe(struct places *places, const struct observation *observation)
{
    spaces_observe(&places->spaces, observation);
    places->last.end = 0;
}

uint32_t places_of_region(const struct places *places, const struct region *region)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(places->by_region, region));
}

uint32_t places_find(struct places *places, const struct space *space, uint64_t address)
{
    if (space->id == places->last.space && address >= places->last.start &&
        address < places->last.end)
        return places->last.place;

    const struct extent *extent = regions_find(&space->regions, address);

    if (!extent)
        return NO_PLACE;

    uint32_t place = places_of_region(places, extent->region);

    if (place == NO_PLACE) {
        place = places->all->len;
        g_array_append_vals(places->all, &(struct place){ space, extent->region }, 1);
        g_hash_table_insert(places->by_region, extent->region, GUINT_TO_POINTER(place));
    }
    places->last.start = extent->mapping.start;
    places->last.end = extent->mapping.end;
    places->last.space = space->id;
    places->last.place = place;
    return place;
}
