/*
 * analyze/policies/parts/calendar.h - pages that each wait for a tick, and then for their turn.
 *
 * Every coming tick has a list, which joins the list of due pages in one step.
 */
#ifndef ANALYZE_POLICIES_PARTS_CALENDAR_H
#define ANALYZE_POLICIES_PARTS_CALENDAR_H

#include <stdbool.h>

#include "common/base/index.h"

/* A list is a ring through its head, so no link on it is all zero. */
struct calendar_link {
    uint32_t previous, next; /* a page, or nr_pages plus the index of a head */
};

struct calendar {
    struct calendar_link *links; /* by page; zero if it is on no list */
    struct calendar_link *heads; /* of the due pages; then of the ticks, which take turns */
    uint32_t nr_pages, nr_ticks;
    uint32_t next_tick; /* below nr_ticks */
};

/* Takes over `links`, which are zeroed and come from g_malloc. */
void calendar_init(struct calendar *calendar, struct calendar_link *links, uint32_t nr_pages,
                   uint32_t nr_ticks);
void calendar_release(struct calendar *calendar);

/* The pages that waited for this tick become due, in the order in which they were added. */
void calendar_tick(struct calendar *calendar);

static inline struct calendar_link *calendar_link(const struct calendar *calendar, uint32_t id)
{
    return id < calendar->nr_pages ? &calendar->links[id]
                                   : &calendar->heads[id - calendar->nr_pages];
}

static inline void calendar_join(struct calendar *calendar, uint32_t previous, uint32_t next)
{
    calendar_link(calendar, previous)->next = next;
    calendar_link(calendar, next)->previous = previous;
}

/* The page is not in the calendar. It lets `delay` ticks pass, which is below nr_ticks. */
static inline void calendar_add(struct calendar *calendar, uint32_t page, uint32_t delay)
{
    const uint32_t tick = calendar->next_tick + delay;
    const uint32_t list = 1 + (tick < calendar->nr_ticks ? tick : tick - calendar->nr_ticks);
    const uint32_t last = calendar->heads[list].previous;

    calendar->links[page] = (struct calendar_link){ last, calendar->nr_pages + list };
    calendar_link(calendar, last)->next = page;
    calendar->heads[list].previous = page;
}

/* The page need not be in the calendar. */
static inline void calendar_remove(struct calendar *calendar, uint32_t page)
{
    const struct calendar_link link = calendar->links[page];

    if (!(link.previous | link.next))
        return;
    calendar_join(calendar, link.previous, link.next);
    calendar->links[page] = (struct calendar_link){ 0 };
}

/* Returns the page that has been due for longest, or NO_INDEX. */
static inline uint32_t calendar_first(const struct calendar *calendar)
{
    return calendar->heads[0].next < calendar->nr_pages ? calendar->heads[0].next : NO_INDEX;
}

#endif
