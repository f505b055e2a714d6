#include "analyze/policies/parts/damon_regions.h"

void damon_regions_init(struct damon_regions *regions, uint32_t nr_pages, uint32_t fewest,
                        uint32_t most)
{
    *regions = (struct damon_regions){
        .all = g_array_new(FALSE, FALSE, sizeof(struct damon_region)),
        .spare = g_array_new(FALSE, FALSE, sizeof(struct damon_region)),
        .most = most,
        .largest = MAX(nr_pages / fewest, 1),
    };
    for (uint32_t first = 0; first < nr_pages; first += regions->largest) {
        const struct damon_region region = { .first = first,
                                             .nr_pages = MIN(regions->largest, nr_pages - first) };

        g_array_append_val(regions->all, region);
    }
}

void damon_regions_release(struct damon_regions *regions)
{
    g_array_unref(regions->all);
    g_array_unref(regions->spare);
}

static uint32_t distance(uint32_t a, uint32_t b)
{
    return MAX(a, b) - MIN(a, b);
}

static void absorb(struct damon_region *left, const struct damon_region *right)
{
    const uint64_t a = left->nr_pages, b = right->nr_pages;

    left->count = (uint32_t)((left->count * a + right->count * b) / (a + b));
    left->age_ns = (left->age_ns * (double)a + right->age_ns * (double)b) / (double)(a + b);
    left->nr_pages += right->nr_pages;
}

void damon_regions_merge(struct damon_regions *regions, uint64_t span_ns)
{
    uint32_t alike = 0, kept = 0;

    for (uint32_t i = 0; i < regions->all->len; i++)
        alike = MAX(alike, damon_region_at(regions, i)->tally / 10);
    for (uint32_t i = 0; i < regions->all->len; i++) {
        struct damon_region region = *damon_region_at(regions, i);
        struct damon_region *last = damon_region_at(regions, kept - (kept > 0));

        region.age_ns =
            distance(region.tally, region.count) > alike ? 0 : region.age_ns + (double)span_ns;
        region.count = region.tally;
        region.tally = 0;
        if (kept && distance(last->count, region.count) <= alike &&
            last->nr_pages + region.nr_pages <= regions->largest)
            absorb(last, &region);
        else
            *damon_region_at(regions, kept++) = region;
    }
    g_array_set_size(regions->all, kept);
}

/* Leaves the region its first `nr_pages`, and returns the rest. */
static struct damon_region cut_off(struct damon_region *region, uint32_t nr_pages)
{
    struct damon_region rest = *region;

    rest.first += nr_pages;
    rest.nr_pages -= nr_pages;
    region->nr_pages = nr_pages;
    return rest;
}

void damon_regions_split(struct damon_regions *regions, struct dice *dice)
{
    GArray *before = regions->all, *after = regions->spare;
    const uint32_t nr_cuts =
        before->len == regions->nr_at_last_split && before->len < regions->most / 3 ? 2 : 1;

    if (before->len > regions->most / 2)
        return;
    g_array_set_size(after, 0);
    for (uint32_t i = 0; i < before->len; i++) {
        struct damon_region region = *damon_region_at(regions, i), rests[2];
        uint32_t nr_rests = 0;

        for (uint32_t cut = 0; cut < nr_cuts && region.nr_pages > 2; cut++) {
            const uint64_t tenths = 1 + dice_below(dice, 9);
            const uint32_t nr_pages = (uint32_t)(region.nr_pages * tenths / 10);

            if (nr_pages)
                rests[nr_rests++] = cut_off(&region, nr_pages);
        }
        g_array_append_val(after, region);
        while (nr_rests)
            g_array_append_vals(after, &rests[--nr_rests], 1);
    }
    regions->nr_at_last_split = before->len;
    regions->all = after;
    regions->spare = before;
}

void damon_regions_cut(struct damon_regions *regions, uint32_t index, uint32_t page)
{
    struct damon_region *region = damon_region_at(regions, index);
    const struct damon_region rest = cut_off(region, page - region->first);

    g_array_insert_val(regions->all, index + 1, rest);
}
