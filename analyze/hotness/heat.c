#include "analyze/hotness/heat.h"

void heat_init(struct heat *heat, const struct pages *pages)
{
    *heat = (struct heat){
        .pages = pages,
        .by_page = g_new0(struct page_heat, pages->index.count),
        .exists = g_new0(bool, pages->index.count),
        .by_place = g_array_new(FALSE, TRUE, sizeof(struct place_heat)),
    };
}

void heat_take(struct heat *heat, const struct activity *activities, size_t count)
{
    for (const struct activity *it = activities; it < activities + count; it++) {
        const bool is_resident = !(it->flags & ACCESS_NOT_RESIDENT);

        heat->exists[it->page] |= is_resident;
        if (it->kind != PAGE_ACCESSED)
            continue;
        if (it->place >= heat->by_place->len)
            g_array_set_size(heat->by_place, it->place + 1);

        struct place_heat *place = &g_array_index(heat->by_place, struct place_heat, it->place);
        struct page_heat *page = &heat->by_page[it->page];
        const double weight = it->flags & ACCESS_SCORED ? it->weight : 0;

        page->samples++;
        page->weight[it->block % NR_FOLDS] += is_resident ? weight : 0;
        place->samples++;
        place->weight += weight;
        heat->nr_not_resident += !is_resident;
        heat->nr_ranked += is_resident && weight > 0;
        heat->shared_weight += it->flags & ACCESS_SHARED ? weight : 0;
    }
}

void heat_release(struct heat *heat)
{
    g_free(heat->by_page);
    g_free(heat->exists);
    g_clear_pointer(&heat->by_place, g_array_unref);
    *heat = (struct heat){ 0 };
}

struct place_heat heat_of_place(const struct heat *heat, uint32_t place)
{
    return place < heat->by_place->len ? g_array_index(heat->by_place, struct place_heat, place)
                                       : (struct place_heat){ 0 };
}

static int hottest_first(const void *a, const void *b, void *by_page)
{
    const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    const struct page_heat *x = (const struct page_heat *)by_page + left;
    const struct page_heat *y = (const struct page_heat *)by_page + right;

    if (page_weight(x) != page_weight(y))
        return page_weight(x) > page_weight(y) ? -1 : 1;
    if (x->samples != y->samples)
        return x->samples > y->samples ? -1 : 1;
    return left < right ? -1 : 1;
}

GArray *heat_rank_pages(const struct heat *heat)
{
    GArray *ranked = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    for (uint32_t page = 0; page < heat->pages->index.count; page++)
        if (heat->by_page[page].samples)
            g_array_append_val(ranked, page);
    g_array_sort_with_data(ranked, hottest_first, heat->by_page);
    return ranked;
}
