/*
 * analyze/policies/parts/clock_counts.h - HeMem's counts of samples, cooled by a global clock.
 *
 * A count that passes the limit advances the clock. Each tick halves every count, when its page
 * is next looked at.
 */
#ifndef ANALYZE_POLICIES_PARTS_CLOCK_COUNTS_H
#define ANALYZE_POLICIES_PARTS_CLOCK_COUNTS_H

#include "analyze/policies/parts/sampler.h"

enum {
    LARGEST_COOLING_LIMIT = 60
};

/* clang-format off */
#define COOLING_LIMIT_PARAM                                                                        \
    { "cool-above", PARAM_COUNT, "18", "the count beyond which all counts halve",                  \
      .min = 1, .max = LARGEST_COOLING_LIMIT, .trials = "18/36" }
/* clang-format on */

/* No count is more than one above the limit. */
struct page_counts {
    uint32_t clock;
    uint8_t fast_loads, slow_loads, stores;
};

struct clock_counts {
    struct sampler sampler;
    struct page_counts *pages;
    uint32_t limit, clock;
};

/* The periods are as for sampler_init. */
void clock_counts_init(struct clock_counts *counts, const struct tiering *tiering,
                       double load_period, double store_period, uint32_t limit);
void clock_counts_release(struct clock_counts *counts);

/* Returns whether the access was sampled. `seen` then has its page's counts, before any tick. */
bool clock_counts_take(struct clock_counts *counts, const struct activity *access,
                       struct page_counts *seen);

/* Returns the page's counts, cooled up to date. */
struct page_counts clock_counts_of(const struct clock_counts *counts, uint32_t page);

void clock_counts_forget(struct clock_counts *counts, uint32_t page);
void clock_counts_explain(const struct clock_counts *counts, json_t *findings);

static inline uint32_t loads_of(struct page_counts counts)
{
    return (uint32_t)counts.fast_loads + counts.slow_loads;
}

#endif
