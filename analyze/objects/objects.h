/* analyze/objects/objects.h - rank functions, lines, variables and allocation sites by weight. */
#ifndef ANALYZE_OBJECTS_OBJECTS_H
#define ANALYZE_OBJECTS_OBJECTS_H

#include "analyze/hotness/heat_map.h"

/* The keys of the report's `objects`. Ends in NULL. */
extern const char *const object_lists[];

/*
 * Sets *objects to the report's `objects` (docs/analyze.md), and names the bands of the finished
 * heat map, which may be NULL. Walks the input only if it has names or allocations. Returns 0, or
 * -errno with diag filled.
 */
int objects_rank(json_t **objects, const struct survey *survey, struct heat_map *map,
                 struct diag *diag);

#endif
