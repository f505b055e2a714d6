#include "analyze/policies/parts/clock_counts.h"

void clock_counts_init(struct clock_counts *counts, const struct tiering *tiering,
                       double load_period, double store_period, uint32_t limit)
{
    *counts = (struct clock_counts){
        .pages = tiering_page_array(tiering, sizeof(struct page_counts)),
        .limit = limit,
    };
    sampler_init(&counts->sampler, tiering, load_period, store_period);
}

void clock_counts_release(struct clock_counts *counts)
{
    g_free(counts->pages);
}

struct page_counts clock_counts_of(const struct clock_counts *counts, uint32_t page)
{
    const struct page_counts it = counts->pages[page];
    const uint32_t ticks = MIN(counts->clock - it.clock, 8);

    return (struct page_counts){
        .clock = counts->clock,
        .fast_loads = (uint8_t)(it.fast_loads >> ticks),
        .slow_loads = (uint8_t)(it.slow_loads >> ticks),
        .stores = (uint8_t)(it.stores >> ticks),
    };
}

bool clock_counts_take(struct clock_counts *counts, const struct activity *access,
                       struct page_counts *seen)
{
    const uint32_t nr_samples = sampler_take(&counts->sampler, access);

    if (!nr_samples)
        return false;
    *seen = clock_counts_of(counts, access->page);

    const bool is_fast = counts->sampler.tiering->tier[access->page] == TIER_FAST;
    uint8_t *count = !is_missed_load(access) ? &seen->stores
                     : is_fast               ? &seen->fast_loads
                                             : &seen->slow_loads;

    *count = (uint8_t)MIN(*count + nr_samples, counts->limit + 1);
    counts->pages[access->page] = *seen;
    counts->clock += *count > counts->limit;
    return true;
}

void clock_counts_forget(struct clock_counts *counts, uint32_t page)
{
    counts->pages[page] = (struct page_counts){ 0 };
}

void clock_counts_explain(const struct clock_counts *counts, json_t *findings)
{
    sampler_explain(&counts->sampler, findings);
    json_object_set_new(findings, "coolings", json_integer(counts->clock));
}
