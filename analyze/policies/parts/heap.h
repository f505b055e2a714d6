/* analyze/policies/parts/heap.h - a priority queue of dense ids whose keys can change. */
#ifndef ANALYZE_POLICIES_PARTS_HEAP_H
#define ANALYZE_POLICIES_PARTS_HEAP_H

#include <stdint.h>

struct heap_entry {
    float key;
    uint32_t id;
};

/* entries[0] has the lowest key; ties go to the lower id. */
struct heap {
    struct heap_entry *entries;
    uint32_t count;
    uint32_t *position; /* by id: in `entries` plus one, or 0 */
};

void heap_init(struct heap *heap, uint32_t nr_ids);
void heap_release(struct heap *heap);

/* Adds the id, or changes its key. */
void heap_set(struct heap *heap, uint32_t id, float key);

/* The id need not be there. */
void heap_remove(struct heap *heap, uint32_t id);

#endif
