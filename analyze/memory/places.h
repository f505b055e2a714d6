/* analyze/memory/places.h - number the regions of all address spaces, as they are asked for. */
#ifndef ANALYZE_MEMORY_PLACES_H
#define ANALYZE_MEMORY_PLACES_H

#include "common/space/spaces.h"

/* Outside every known mapping. It is an entry too, with NULL members. */
enum {
    NO_PLACE = 0
};

struct place {
    const struct space *space;
    const struct region *region;
};

/* Addresses of one space that are known to share a place. */
struct known_span {
    uint64_t start, size;
    uint32_t space, place;
};

enum {
    NR_KNOWN_SPANS = 64
};

struct places {
    struct spaces spaces; /* the dead too */
    GArray *all;          /* struct place */
    GHashTable *by_region;
    struct known_span known[NR_KNOWN_SPANS]; /* by a hash of the address that found each */
    bool knows_any;
};

void places_init(struct places *places);

/* Does nothing to zeroed places. */
void places_release(struct places *places);

void places_observe(struct places *places, const struct observation *observation);

/* Returns the place that holds the address now, and around it a span of usable addresses. */
const struct known_span *places_span(struct places *places, const struct space *space,
                                     uint64_t address);

static inline uint32_t places_find(struct places *places, const struct space *space,
                                   uint64_t address)
{
    return places_span(places, space, address)->place;
}

/* Returns the region's place, or NO_PLACE if none was ever found in it. */
uint32_t places_of_region(const struct places *places, const struct region *region);

static inline const struct place *places_at(const struct places *places, uint32_t place)
{
    return &g_array_index(places->all, struct place, place);
}

static inline const struct space *places_space(const struct places *places, uint32_t id)
{
    return places->spaces.all->pdata[id];
}

#endif
