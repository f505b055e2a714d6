#include "analyze/hotness/distributions.h"

#include "analyze/hotness/ahead.h"

void distributions_init(struct distributions *distributions, uint32_t nr_pages)
{
    *distributions =
        (struct distributions){ .last_sampled = random_access_new(uint64_t, nr_pages) };
}

void distributions_take(struct distributions *distributions, const struct activity *activities,
                        size_t count)
{
    for (const struct activity *it = activities; it < activities + count; it++) {
        __builtin_prefetch(&distributions->last_sampled[page_ahead(it, activities + count)]);

        const uint64_t last = distributions->last_sampled[it->page];

        distributions->last_sampled[it->page] = 0;
        if (it->kind != PAGE_ACCESSED)
            continue;
        if (it->latency)
            histogram_add(&distributions->latency, it->latency, 1);
        if (it->flags & ACCESS_DEFERRED) {
            distributions->nr_deferred++;
            continue;
        }
        if (last)
            histogram_add(&distributions->reuse_time, it->time - (last - 1), 1);
        distributions->last_sampled[it->page] = it->time + 1;
    }
}

void distributions_finish(struct distributions *distributions, const struct heat *heat)
{
    for (uint32_t page = 0; page < heat->pages->index.count; page++)
        if (heat_of_page(heat, page).samples)
            histogram_add(&distributions->samples_per_page, heat_of_page(heat, page).samples, 1);
}

void distributions_release(struct distributions *distributions)
{
    histogram_release(&distributions->samples_per_page);
    histogram_release(&distributions->latency);
    histogram_release(&distributions->reuse_time);
    g_clear_pointer(&distributions->last_sampled, g_free);
}
