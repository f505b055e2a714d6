#include "common/events/runs.h"

#include <stdlib.h>

static int compare_to_run(const void *key, const void *element)
{
    const uint64_t page = *(const uint64_t *)key;
    const struct page_run *run = element;

    return page < run->first ? -1 : page - run->first >= run->count;
}

const struct page_run *runs_find(const GArray *runs, uint64_t page)
{
    if (!runs->len)
        return NULL;
    return bsearch(&page, runs->data, runs->len, sizeof(struct page_run), compare_to_run);
}

static uint64_t end_of(const struct page_run *run)
{
    return run->first + run->count;
}

void runs_compare(const GArray *these, const GArray *those,
                  void (*visit)(void *context, uint64_t page, const struct page_run *own,
                                const struct page_run *other),
                  void *context)
{
    guint next = 0;

    for (guint i = 0; i < these->len; i++) {
        const struct page_run *own = &g_array_index(these, struct page_run, i);

        for (uint64_t page = own->first; page < end_of(own);) {
            while (next < those->len &&
                   end_of(&g_array_index(those, struct page_run, next)) <= page)
                next++;

            const struct page_run *other =
                next < those->len ? &g_array_index(those, struct page_run, next) : NULL;

            if (other && other->first > page)
                other = NULL;
            if (other && other->state == own->state)
                page = end_of(other);
            else
                visit(context, page++, own, other);
        }
    }
}

uint64_t runs_total(const GArray *runs)
{
    uint64_t total = 0;

    for (guint i = 0; i < runs->len; i++)
        total += g_array_index(runs, struct page_run, i).count;
    return total;
}
