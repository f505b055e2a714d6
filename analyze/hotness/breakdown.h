/* analyze/hotness/breakdown.h - the samples and resident pages of each process and mapping. */
#ifndef ANALYZE_HOTNESS_BREAKDOWN_H
#define ANALYZE_HOTNESS_BREAKDOWN_H

#include "analyze/memory/activity.h"
#include "analyze/memory/pages.h"
#include "analyze/memory/places.h"

/* A sample counts for whoever took it, and a shared page for its oldest mapper, which holds it. */
struct usage {
    uint64_t samples;
    double weight;         /* of the scored ones */
    double held_weight;    /* of those on pages that it holds */
    uint64_t time, held;   /* of its last activity, and after it */
    uint64_t earlier_peak; /* see usage_peak_resident */
    uint64_t peak_touched; /* with the pages that no scan confirmed */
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

/* The most pages that it held for longer than an instant, as it does all that a scan confirms. */
static inline uint64_t usage_peak_resident(const struct usage *usage)
{
    return MAX(usage->earlier_peak, usage->held);
}

#endif
