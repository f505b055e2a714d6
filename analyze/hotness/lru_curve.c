#include "analyze/hotness/lru_curve.h"

#include <glib.h>

void lru_curve_init(struct lru_curve *curve, uint32_t nr_pages)
{
    *curve = (struct lru_curve){
        .slot_of = g_new0(uint32_t, nr_pages),
        .misses = g_new0(struct lru_misses, nr_pages + 1),
    };
}

static uint32_t lowest_bit(uint32_t slot)
{
    return slot & -slot;
}

static uint32_t in_use_up_to(const struct lru_curve *curve, uint32_t slot)
{
    uint32_t count = 0;

    for (; slot; slot -= lowest_bit(slot))
        count += curve->in_use[slot];
    return count;
}

static void mark(struct lru_curve *curve, uint32_t slot, int32_t change)
{
    for (; slot <= curve->nr_slots; slot += lowest_bit(slot))
        curve->in_use[slot] += (uint32_t)change;
}

/* Leaves more slots free than in use, so that the cost per sample is constant. */
static void compact(struct lru_curve *curve)
{
    uint32_t used = 0;

    for (uint32_t slot = 1; slot <= curve->last_slot; slot++) {
        const uint32_t page = curve->page_in[slot];

        if (curve->slot_of[page] == slot) {
            curve->page_in[++used] = page;
            curve->slot_of[page] = used;
        }
    }
    curve->last_slot = used;
    curve->nr_slots = 2 * used + 1;
    curve->page_in = g_renew(uint32_t, curve->page_in, curve->nr_slots + 1);
    curve->in_use = g_renew(uint32_t, curve->in_use, curve->nr_slots + 1);
    for (uint32_t slot = 1; slot <= curve->nr_slots; slot++)
        curve->in_use[slot] = MIN(slot, used) - MIN(slot - lowest_bit(slot), used);
}

static void take_sample(struct lru_curve *curve, uint32_t page, double weight)
{
    struct lru_misses *misses = &curve->first_sights;

    if (curve->last_slot == curve->nr_slots)
        compact(curve);
    if (curve->slot_of[page]) {
        misses = &curve->misses[curve->nr_seen - in_use_up_to(curve, curve->slot_of[page])];
        mark(curve, curve->slot_of[page], -1);
    } else {
        curve->nr_seen++;
    }
    misses->samples++;
    misses->weight += weight;
    curve->slot_of[page] = ++curve->last_slot;
    curve->page_in[curve->last_slot] = page;
    mark(curve, curve->last_slot, 1);
}

void lru_curve_take(struct lru_curve *curve, const struct activity *activities, size_t count)
{
    for (const struct activity *it = activities; it < activities + count; it++)
        if (it->kind == PAGE_ACCESSED && it->flags & ACCESS_SCORED)
            take_sample(curve, it->page, it->weight);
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
    g_free(curve->page_in);
    g_free(curve->in_use);
    g_free(curve->misses);
    *curve = (struct lru_curve){ 0 };
}

struct lru_misses lru_curve_at(const struct lru_curve *curve, uint64_t nr_pages)
{
    return curve->misses[MIN(nr_pages, curve->nr_seen)];
}
