/* analyze/objects/tenants.h - the site or variable with the most weight in each band of a heat map.
 */
#ifndef ANALYZE_OBJECTS_TENANTS_H
#define ANALYZE_OBJECTS_TENANTS_H

#include "analyze/hotness/heat_map.h"
#include "analyze/objects/ranking.h"

struct tenants {
    struct tenancy {
        uint32_t pid;
        uint64_t start, end;
        double weight;
        GHashTable *sites, *variables; /* rankings */
    } bands[MOST_NAMED_BANDS];
    uint32_t nr_bands;
};

/* The map is finished, or NULL. */
void tenants_init(struct tenants *tenants, const struct heat_map *map);

/* Takes a scored sample, and the site and variable that it fell on; either may be NULL. */
void tenants_take(struct tenants *tenants, uint32_t pid, uint64_t address,
                  const struct object *site, const struct object *variable, double weight);

/* Gives the map's bands their `object`, and releases the rest. */
void tenants_finish(struct tenants *tenants, struct heat_map *map);

#endif
