#include "analyze/hotness/lru_curve.h"

#include <glib.h>

#include "analyze/hotness/ahead.h"

enum {
    STRETCH = 64 /* of samples, whose counters are fetched together */
};

/* In whole families. */
static size_t nr_nodes(const struct lru_curve *curve, uint32_t level)
{
    size_t last = curve->nr_slots / 64;

    while (level--)
        last /= LRU_FANOUT;
    return (last / LRU_FANOUT + 1) * LRU_FANOUT;
}

void lru_curve_init(struct lru_curve *curve, uint32_t nr_pages)
{
    *curve = (struct lru_curve){
        .nr_pages = nr_pages,
        /* Enough to spare that compacting has a constant cost per sample. */
        .nr_slots = (uint32_t)MIN(3 * (uint64_t)nr_pages + 1, UINT32_MAX),
        .slot_of = random_access_new(uint32_t, nr_pages),
        .misses = random_access_new(struct lru_misses, nr_pages + 1),
    };
    curve->is_freed = g_new0(uint64_t, nr_nodes(curve, 0));
    do
        curve->freed_before[curve->nr_levels] = g_new0(uint32_t, nr_nodes(curve, curve->nr_levels));
    while (nr_nodes(curve, curve->nr_levels++) > LRU_FANOUT);
}

static uint32_t in_use_up_to(const struct lru_curve *curve, uint32_t slot)
{
    uint32_t freed = (uint32_t)__builtin_popcountll(curve->is_freed[slot / 64] << (63 - slot % 64));

    for (uint32_t level = 0, node = slot / 64; level < curve->nr_levels;
         level++, node /= LRU_FANOUT)
        freed += curve->freed_before[level][node];
    return slot - freed;
}

static void free_slot(struct lru_curve *curve, uint32_t slot)
{
    const uint32_t nr_levels = curve->nr_levels;

    curve->is_freed[slot / 64] |= UINT64_C(1) << slot % 64;
    for (uint32_t level = 0, node = slot / 64; level < nr_levels; level++, node /= LRU_FANOUT) {
        uint32_t *family = curve->freed_before[level] + (node - node % LRU_FANOUT);

#pragma GCC unroll 1 /* which leaves it to be vectorised */
        for (int32_t sibling = 0; sibling < LRU_FANOUT; sibling++)
            family[sibling] += sibling > (int32_t)(node % LRU_FANOUT);
    }
}

static void compact(struct lru_curve *curve)
{
    for (uint32_t page = 0; page < curve->nr_pages; page++)
        curve->slot_of[page] = in_use_up_to(curve, curve->slot_of[page]);
    curve->last_slot = curve->nr_seen;
    memset(curve->is_freed, 0, nr_nodes(curve, 0) * sizeof(uint64_t));
    for (uint32_t level = 0; level < curve->nr_levels; level++)
        memset(curve->freed_before[level], 0, nr_nodes(curve, level) * sizeof(uint32_t));
}

/* Returns the counters for the sample's distance. */
static struct lru_misses *take_sample(struct lru_curve *curve, uint32_t page)
{
    if (curve->last_slot == curve->nr_slots)
        compact(curve);

    const uint32_t former = curve->slot_of[page];

    curve->slot_of[page] = ++curve->last_slot;
    if (!former) {
        curve->nr_seen++;
        return &curve->first_sights;
    }

    const uint32_t distance = curve->nr_seen - in_use_up_to(curve, former);

    free_slot(curve, former);
    return &curve->misses[distance];
}

TUNED_TO_CPU void lru_curve_take(struct lru_curve *curve, const struct activity *activities,
                                 size_t count)
{
    for (const struct activity *it = activities, *end = it + count; it < end;) {
        struct {
            struct lru_misses *misses;
            double weight;
        } taken[STRETCH];
        uint32_t nr_taken = 0;

        for (; it < end && nr_taken < STRETCH; it++) {
            __builtin_prefetch(&curve->slot_of[page_ahead(it, end)]);
            if (it->kind != PAGE_ACCESSED || !(it->flags & ACCESS_SCORED))
                continue;
            taken[nr_taken].misses = take_sample(curve, it->page);
            __builtin_prefetch(taken[nr_taken].misses);
            taken[nr_taken++].weight = it->weight;
        }
        for (uint32_t i = 0; i < nr_taken; i++) {
            taken[i].misses->samples++;
            taken[i].misses->weight += taken[i].weight;
        }
    }
}

void lru_curve_finish(struct lru_curve *curve)
{
    curve->misses[curve->nr_seen] = curve->first_sights;
    for (uint32_t size = curve->nr_seen; size > 0; size--) {
        curve->misses[size - 1].samples += curve->misses[size].samples;
        curve->misses[size - 1].weight += curve->misses[size].weight;
    }
}

void lru_curve_release(struct lru_curve *curve)
{
    g_free(curve->slot_of);
    g_free(curve->is_freed);
    for (uint32_t level = 0; level < curve->nr_levels; level++)
        g_free(curve->freed_before[level]);
    g_free(curve->misses);
    *curve = (struct lru_curve){ 0 };
}

struct lru_misses lru_curve_at(const struct lru_curve *curve, uint64_t nr_pages)
{
    return curve->misses[MIN(nr_pages, curve->nr_seen)];
}
