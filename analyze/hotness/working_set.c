#include "analyze/hotness/working_set.h"

#include <math.h>

#include "analyze/hotness/ahead.h"
#include "analyze/hotness/summary.h"

void working_set_init(struct working_set *set, uint32_t nr_pages, struct slicing slicing)
{
    *set = (struct working_set){ .slicing = slicing,
                                 .by_page = random_access_new(struct page_sightings, nr_pages) };
}

static void advance(struct working_set *set, uint32_t slice)
{
    uint64_t *peak = &set->slices[set->current].peak_resident;

    *peak = MAX(*peak, set->resident);
    while (set->current < slice)
        set->slices[++set->current] =
            (struct working_slice){ .peak_resident = set->resident, .peak_touched = set->resident };
}

static void count_sample(struct working_set *set, struct page_sightings *page)
{
    struct working_slice *slice = &set->slices[set->current];
    const uint8_t before = page->slice == set->current ? page->count : 0;

    *page = (struct page_sightings){ (uint8_t)set->current, (uint8_t)MIN(before + 1, 3) };
    slice->samples++;
    slice->sampled += before == 0;
    slice->sampled_once += (uint64_t)((before == 0) - (before == 1));
    slice->sampled_twice += (uint64_t)((before == 1) - (before == 2));
}

void working_set_take(struct working_set *set, const struct activity *activities, size_t count)
{
    for (const struct activity *it = activities; it < activities + count; it++) {
        __builtin_prefetch(&set->by_page[page_ahead(it, activities + count)]);
        if (it->time > set->time)
            advance(set, slice_from(set->slicing, set->current, it->time));
        set->time = it->time;

        uint64_t *peak = &set->slices[set->current].peak_touched;

        if (it->kind == PAGE_ARRIVES)
            set->resident++;
        else if (it->kind == PAGE_LEAVES)
            set->resident--;
        else if (it->flags & ACCESS_SCORED)
            count_sample(set, &set->by_page[it->page]);
        *peak = it->flags & BEFORE_START ? set->resident : MAX(*peak, set->resident);
    }
}

void working_set_finish(struct working_set *set)
{
    advance(set, set->slicing.count - 1);
}

void working_set_release(struct working_set *set)
{
    g_clear_pointer(&set->by_page, g_free);
}

double working_slice_unseen_share(const struct working_slice *slice)
{
    return slice->samples ? (double)slice->sampled_once / (double)slice->samples : NAN;
}

/* Chao's bias-corrected estimator, believed only as far as twice what was seen. */
double working_slice_estimate(const struct working_slice *slice)
{
    const double once = (double)slice->sampled_once, sampled = (double)slice->sampled;
    const double unseen = once * (once - 1) / (2 * ((double)slice->sampled_twice + 1));

    if (slice->samples < MIN_SLICE_SAMPLES ||
        working_slice_unseen_share(slice) > THIN_UNSEEN_SHARE || unseen > sampled)
        return NAN;
    return sampled + round(unseen);
}
