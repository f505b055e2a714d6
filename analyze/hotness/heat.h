/* analyze/hotness/heat.h - gather how often each page and each mapping was sampled. */
#ifndef ANALYZE_HOTNESS_HEAT_H
#define ANALYZE_HOTNESS_HEAT_H

#include <glib.h>

#include "analyze/memory/activity.h"
#include "analyze/memory/pages.h"

/* Block B of the samples belongs to fold B % NR_FOLDS. */
enum {
    NR_FOLDS = 4
};

struct page_heat {
    uint64_t samples;
    double weight[NR_FOLDS]; /* of the scored ones, while it was resident */
};

struct place_heat {
    uint64_t samples;
    double weight;
};

struct heat {
    const struct pages *pages;
    struct page_heat *by_page;
    bool *exists;                        /* by page: was ever resident */
    GArray *by_place;                    /* struct place_heat; places past its end have none */
    uint64_t nr_not_resident, nr_ranked; /* samples; the latter are scored and resident */
    double shared_weight;
};

void heat_init(struct heat *heat, const struct pages *pages);
void heat_take(struct heat *heat, const struct activity *activities, size_t count);

/* Does nothing to a zeroed one. */
void heat_release(struct heat *heat);

struct place_heat heat_of_place(const struct heat *heat, uint32_t place);

/* Returns the sampled pages (uint32_t), hottest first; ties go by samples, then by address. */
GArray *heat_rank_pages(const struct heat *heat);

static inline double page_weight(const struct page_heat *page)
{
    return page->weight[0] + page->weight[1] + page->weight[2] + page->weight[3];
}

#endif
