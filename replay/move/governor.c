#include "replay/move/governor.h"

#include "common/base/units.h"
#include "common/events/observation.h"

/* Under a bandwidth limit, the calls come at least this often. */
#define LONGEST_GAP_NS (20 * NS_PER_MS)

enum {
    FIRST_PAGES = 128,
    FEWEST_PAGES = 64 /* below this, a call's fixed cost outweighs its pages' */
};

static uint64_t transfer_ns(const struct governor *governor, uint64_t nr_pages)
{
    return governor->bandwidth ? nr_pages * BASE_PAGE_SIZE * NS_PER_S / governor->bandwidth : 0;
}

static double timed_pages(const struct governor *governor)
{
    return governor->pages_per_call > 0 ? governor->pages_per_call : FIRST_PAGES;
}

uint32_t governor_pages(struct governor *governor, uint32_t unit)
{
    pthread_mutex_lock(&governor->lock);

    uint64_t pages = governor->call_ns ? (uint64_t)timed_pages(governor) : CALL_PAGES;

    pthread_mutex_unlock(&governor->lock);
    if (governor->bandwidth)
        pages = MIN(pages, LONGEST_GAP_NS / MAX(transfer_ns(governor, 1), 1));
    return MAX((uint32_t)pages / unit, 1) * unit;
}

uint64_t governor_book(struct governor *governor, uint64_t nr_pages, uint64_t now)
{
    if (!governor->bandwidth)
        return 0;
    pthread_mutex_lock(&governor->lock);

    const uint64_t start = MAX(governor->free_at, now);

    governor->free_at = start + transfer_ns(governor, nr_pages);
    pthread_mutex_unlock(&governor->lock);
    return start - now;
}

static void resize_calls(struct governor *governor, uint64_t nr_moved, uint64_t cpu_ns)
{
    const double before = timed_pages(governor);
    const double ideal = (double)nr_moved * (double)governor->call_ns / (double)MAX(cpu_ns, 1);

    if ((double)nr_moved < before / 2)
        return;
    governor->pages_per_call = (before + CLAMP(ideal, FEWEST_PAGES, CALL_PAGES)) / 2;
    if (ideal >= 2 * CALL_PAGES)
        governor->pages_per_call = CALL_PAGES;
}

void governor_note(struct governor *governor, uint64_t nr_booked, uint64_t nr_moved,
                   uint64_t cpu_ns, uint64_t wall_ns)
{
    pthread_mutex_lock(&governor->lock);
    moments_add(&governor->calls, wall_ns);
    governor->free_at -= transfer_ns(governor, nr_booked - nr_moved);
    resize_calls(governor, nr_moved, cpu_ns);
    pthread_mutex_unlock(&governor->lock);
}
