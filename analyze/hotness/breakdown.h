/* analyze/hotness/breakdown.h - the samples and resident pages of each process and mapping. */
#ifndef ANALYZE_HOTNESS_BREAKDOWN_H
#define ANALYZE_HOTNESS_BREAKDOWN_H

#include "analyze/memory/activity.h"
#include "analyze/memory/pages.h"
#include "analyze/memory/places.h"

/* A sample counts for whoever took it, and a shared page for its oldest mapper, which holds it. */
struct usage {
    uint64_t samples;
    double weight;      /* of the scored ones */
    double held_weight; /* of those on pages that it holds */
    uint64_t held, peak_held;
};

struct breakdown {
    const struct pages *pages;
    const struct places *places;
    GArray *by_space, *by_place; /* struct usage; those past the end have none */
    uint32_t *holder;            /* by page: its place when it arrived */
};

/* `places` are those that the activity will refer to. */
void breakdown_init(struct breakdown *breakdown, const struct pages *pages,
                    const struct places *places);
void breakdown_take(struct breakdown *breakdown, const struct activity *activities, size_t count);
void breakdown_release(struct breakdown *breakdown);

/* Returns the indices (uint32_t) in use, from `first` up, by weight and then by peak. */
GArray *breakdown_rank(const GArray *usages, uint32_t first);

#endif
