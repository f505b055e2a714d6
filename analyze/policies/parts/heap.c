#include "analyze/policies/parts/heap.h"

#include <glib.h>
#include <stdbool.h>

void heap_init(struct heap *heap, uint32_t nr_ids)
{
    *heap = (struct heap){
        .entries = g_new(struct heap_entry, nr_ids),
        .position = g_new0(uint32_t, nr_ids),
    };
}

void heap_release(struct heap *heap)
{
    g_free(heap->entries);
    g_free(heap->position);
}

static bool precedes(struct heap_entry a, struct heap_entry b)
{
    return a.key < b.key || (a.key == b.key && a.id < b.id);
}

static void put(struct heap *heap, uint32_t at, struct heap_entry entry)
{
    heap->entries[at] = entry;
    heap->position[entry.id] = at + 1;
}

/* Fills the hole at `at` with the entry, moving it to where it belongs. */
static void sift(struct heap *heap, uint32_t at, struct heap_entry entry)
{
    for (; at && precedes(entry, heap->entries[(at - 1) / 2]); at = (at - 1) / 2)
        put(heap, at, heap->entries[(at - 1) / 2]);
    for (uint32_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child +=
            child + 1 < heap->count && precedes(heap->entries[child + 1], heap->entries[child]);
        if (!precedes(heap->entries[child], entry))
            break;
        put(heap, at, heap->entries[child]);
    }
    put(heap, at, entry);
}

void heap_set(struct heap *heap, uint32_t id, float key)
{
    const uint32_t at = heap->position[id] ? heap->position[id] - 1 : heap->count++;

    sift(heap, at, (struct heap_entry){ key, id });
}

void heap_remove(struct heap *heap, uint32_t id)
{
    const uint32_t position = heap->position[id];

    if (!position)
        return;
    heap->position[id] = 0;
    if (position != heap->count--)
        sift(heap, position - 1, heap->entries[heap->count]);
}
