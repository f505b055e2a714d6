/* analyze/objects/holdings.h - the live allocations of each process, and their sites. */
#ifndef ANALYZE_OBJECTS_HOLDINGS_H
#define ANALYZE_OBJECTS_HOLDINGS_H

#include "analyze/objects/ranking.h"
#include "common/events/observation.h"

/* Keeps each site's `live_bytes`, and their peak as its `bytes`. Sites must outlast it. */
GHashTable *holdings_new(void);

/* It replaces whatever it overlaps. `site` may be NULL. */
void holdings_allocate(GHashTable *holdings, uint32_t pid, const struct allocation *allocation,
                       struct object *site);
void holdings_free(GHashTable *holdings, uint32_t pid, const struct allocation *allocation);

/* The child's copies belong to the same sites, but add no bytes. */
void holdings_fork(GHashTable *holdings, uint32_t parent, uint32_t child);

/* At an exec or an exit. */
void holdings_end(GHashTable *holdings, uint32_t pid);

/* Returns the site that holds the address, or NULL. */
struct object *holdings_find(GHashTable *holdings, uint32_t pid, uint64_t address);

#endif
