#include "analyze/policies/parts/calendar.h"

#include <glib.h>

void calendar_init(struct calendar *calendar, struct calendar_link *links, uint32_t nr_pages,
                   uint32_t nr_ticks)
{
    *calendar = (struct calendar){
        .links = links,
        .heads = g_new(struct calendar_link, nr_ticks + 1),
        .nr_pages = nr_pages,
        .nr_ticks = nr_ticks,
    };
    for (uint32_t head = nr_pages; head <= nr_pages + nr_ticks; head++)
        calendar_join(calendar, head, head);
}

void calendar_release(struct calendar *calendar)
{
    g_free(calendar->links);
    g_free(calendar->heads);
}

void calendar_tick(struct calendar *calendar)
{
    const uint32_t due = calendar->nr_pages, head = due + 1 + calendar->next_tick;
    const struct calendar_link ends = *calendar_link(calendar, head);

    calendar->next_tick = (calendar->next_tick + 1) % calendar->nr_ticks;
    if (ends.next == head)
        return;
    calendar_join(calendar, calendar_link(calendar, due)->previous, ends.next);
    calendar_join(calendar, ends.previous, due);
    calendar_join(calendar, head, head);
}
