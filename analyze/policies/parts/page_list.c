#include "analyze/policies/parts/page_list.h"

#include <glib.h>

void page_lists_init(struct page_lists *lists, uint32_t nr_pages, uint32_t nr_lists)
{
    *lists = (struct page_lists){
        .links = g_new(struct page_link, (size_t)nr_pages + nr_lists),
        .holder = g_new0(uint8_t, nr_pages),
        .counts = g_new0(uint32_t, nr_lists),
        .nr_pages = nr_pages,
    };
    for (uint32_t head = nr_pages; head < nr_pages + nr_lists; head++)
        lists->links[head] = (struct page_link){ head, head };
}

void page_lists_release(struct page_lists *lists)
{
    g_free(lists->links);
    g_free(lists->holder);
    g_free(lists->counts);
}

void page_list_remove(struct page_lists *lists, uint32_t page)
{
    if (!lists->holder[page])
        return;

    const struct page_link link = lists->links[page];

    lists->links[link.previous].next = link.next;
    lists->links[link.next].previous = link.previous;
    lists->counts[lists->holder[page] - 1]--;
    lists->holder[page] = 0;
}

void page_list_append(struct page_lists *lists, uint32_t list, uint32_t page)
{
    const uint32_t head = lists->nr_pages + list;

    page_list_remove(lists, page);

    const uint32_t last = lists->links[head].previous;

    lists->links[page] = (struct page_link){ last, head };
    lists->links[last].next = page;
    lists->links[head].previous = page;
    lists->counts[list]++;
    lists->holder[page] = (uint8_t)(list + 1);
}
