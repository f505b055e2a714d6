#include "analyze/memory/pages.h"

#include <glib.h>
#include <stdlib.h>

static int by_address(const void *a, const void *b, void *context)
{
    const struct page_index *index = context;
    const uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;

    if (index->owner[x] != index->owner[y])
        return index->owner[x] < index->owner[y] ? -1 : 1;
    return (index->number[x] > index->number[y]) - (index->number[x] < index->number[y]);
}

void pages_sort(struct pages *pages)
{
    struct page_index old = pages->index;
    g_autofree uint32_t *order = g_new(uint32_t, old.count + 1);

    for (uint32_t i = 0; i < old.count; i++)
        order[i] = i;
    qsort_r(order, old.count, sizeof(*order), by_address, &old);
    pages->index = (struct page_index){ 0 };
    for (uint32_t i = 0; i < old.count; i++)
        page_index_intern(&pages->index, old.owner[order[i]], old.number[order[i]]);
    page_index_release(&old);
}

static bool share_group(const struct page_index *index, uint32_t level, uint32_t a, uint32_t b)
{
    return index->owner[a] == index->owner[b] &&
           (index->number[a] ^ index->number[b]) >> (level * LEVEL_BITS) == 0;
}

void pages_group(struct pages *pages)
{
    pages->levels[0].nr_groups = pages->index.count;
    for (uint32_t level = 1; level < NR_LEVELS; level++) {
        struct page_level *below = &pages->levels[level - 1];
        uint32_t *first = g_new(uint32_t, below->nr_groups + 1);
        uint32_t count = 0;

        below->group_above = g_new(uint32_t, below->nr_groups);
        for (uint32_t group = 0; group < below->nr_groups; group++) {
            const uint32_t page = group_first_page(pages, level - 1, group);

            if (!count || !share_group(&pages->index, level, first[count - 1], page))
                first[count++] = page;
            below->group_above[group] = count - 1;
        }
        first[count] = pages->index.count;
        pages->levels[level].nr_groups = count;
        pages->levels[level].first_page = g_renew(uint32_t, first, count + 1);
    }
}

void pages_release(struct pages *pages)
{
    page_index_release(&pages->index);
    for (uint32_t level = 0; level < NR_LEVELS; level++) {
        g_free(pages->levels[level].group_above);
        g_free(pages->levels[level].first_page);
    }
    *pages = (struct pages){ 0 };
}
