#include "analyze/memory/assumed.h"

#include <glib.h>

struct gap {
    uint64_t size;
    uint32_t after; /* the page below it */
};

static int narrowest_first(const void *a, const void *b)
{
    const struct gap *x = a, *y = b;

    if (x->size != y->size)
        return x->size < y->size ? -1 : 1;
    return x->after < y->after ? -1 : 1;
}

void assume_pages(struct pages *pages, uint32_t total)
{
    const uint64_t *number = pages->index.number;
    const uint32_t *owner = pages->index.owner;
    struct page_set *set = &pages->set;
    g_autoptr(GArray) gaps = g_array_new(FALSE, FALSE, sizeof(struct gap));

    for (uint32_t page = 1; page < pages->index.count; page++) {
        const struct gap gap = { number[page] - number[page - 1] - 1, page - 1 };

        if (owner[page] == owner[page - 1] && gap.size)
            g_array_append_val(gaps, gap);
    }
    g_array_sort(gaps, narrowest_first);
    for (guint i = 0; i < gaps->len; i++) {
        const struct gap *gap = &g_array_index(gaps, struct gap, i);

        for (uint64_t step = 1; step <= gap->size && set->count < total; step++)
            page_set_add(set, owner[gap->after], number[gap->after] + step);
    }
    while (set->count < total)
        page_set_add(set, NO_SPACE, set->count);
    pages_sort(pages);
}

uint32_t *assume_order(uint32_t count, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    uint32_t *order = g_new0(uint32_t, count);

    for (uint32_t page = 0; page < count; page++) {
        const gint32 position = g_rand_int_range(random, 0, (gint32)page + 1);

        order[page] = order[position];
        order[position] = page;
    }
    return order;
}
