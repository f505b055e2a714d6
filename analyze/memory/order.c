#include "analyze/memory/order.h"

#include "common/base/index.h"
#include "common/base/units.h"
#include "common/events/runs.h"

struct order {
    const struct between_scans *between;
    const struct order_sink *sink;
    struct page_index touched;
    struct page_index untouched; /* in address order */
    bool *is_placed;             /* by entry of `untouched` */
    uint64_t nr_left;
};

static struct reference *reference_at(const struct order *order, guint index)
{
    return &g_array_index(order->between->waiting, struct reference, index);
}

static uint64_t page_of(const struct reference *reference)
{
    return reference->address >> BASE_PAGE_SHIFT;
}

static void note_new(void *context, uint64_t page, const struct page_run *now G_GNUC_UNUSED,
                     const struct page_run *before)
{
    struct order *order = context;

    if (!before && page_index_find(&order->touched, 0, page) == NO_INDEX)
        page_index_intern(&order->untouched, 0, page);
}

static void note_gone(void *context, uint64_t page G_GNUC_UNUSED,
                      const struct page_run *before G_GNUC_UNUSED, const struct page_run *now)
{
    ((struct order *)context)->nr_left += !now;
}

/* Returns how many touched pages the scan no longer shows. */
static uint64_t count_short_lived(const struct order *order)
{
    uint64_t count = 0;

    for (uint32_t i = 0; i < order->touched.count; i++)
        count += !runs_find(order->between->after, order->touched.number[i]);
    return count;
}

/* Returns how many references precede the longest pause. */
static guint before_longest_pause(const struct order *order)
{
    const guint count = order->between->waiting->len;
    uint64_t previous = order->between->start, longest = 0;
    guint position = 0;

    for (guint i = 0; i <= count; i++) {
        const uint64_t time = i < count ? reference_at(order, i)->time : order->between->end;

        if (time > previous + longest) {
            longest = time - previous;
            position = i;
        }
        previous = time;
    }
    return position;
}

static bool is_open(const struct order *order, uint32_t entry)
{
    return entry != NO_INDEX && !order->is_placed[entry];
}

static void place(struct order *order, uint32_t entry, bool is_guess)
{
    order->is_placed[entry] = true;
    order->sink->untouched(order->sink->context, order->untouched.number[entry], is_guess);
}

/* Visits the untouched pages that adjoin `page`, short of `limit`; `step` is 1 or -1. */
static void adjoining(struct order *order, uint64_t page, uint64_t step, uint64_t limit,
                      void (*visit)(struct order *order, uint32_t entry))
{
    for (uint64_t next = page + step; next != limit; next += step) {
        const uint32_t entry = page_index_find(&order->untouched, 0, next);

        if (entry == NO_INDEX)
            return;
        visit(order, entry);
    }
}

static void reserve(struct order *order, uint32_t entry)
{
    order->is_placed[entry] = true;
}

static void bring(struct order *order, uint32_t entry)
{
    if (is_open(order, entry))
        place(order, entry, false);
}

/*
 * For the pages that come with a touch. A scan takes time, and so also shows pages whose touches
 * are still to be reported: they continue from the last one.
 */
static void around_touch(struct order *order, guint index,
                         void (*visit)(struct order *order, uint32_t entry))
{
    const struct reference *reference = reference_at(order, index);
    const bool is_running = index + 1 == order->between->waiting->len &&
                            order->between->end - reference->time < NS_PER_MS;

    if (reference->is_access || !order->untouched.count)
        return;

    const uint64_t page = page_of(reference), first = page - page % PAGES_IN_HUGE;
    const struct extent *extent =
        is_running ? regions_find(order->between->regions, reference->address) : NULL;

    adjoining(order, page, UINT64_MAX, first - 1, visit);
    adjoining(order, page, 1,
              extent ? extent->mapping.end >> BASE_PAGE_SHIFT : first + PAGES_IN_HUGE, visit);
}

/* Places the pages that no later touch brings, if their regions were there by `time`. */
static void place_rest(struct order *order, guint next, uint64_t time)
{
    const struct between_scans *between = order->between;
    g_autofree bool *placed_before = g_memdup2(order->is_placed, order->untouched.count);

    for (guint i = next; i < between->waiting->len; i++)
        around_touch(order, i, reserve);
    for (uint32_t entry = 0; entry < order->untouched.count; entry++) {
        if (!is_open(order, entry)) {
            order->is_placed[entry] = placed_before[entry];
            continue;
        }

        const struct extent *extent =
            regions_find(between->regions, order->untouched.number[entry] << BASE_PAGE_SHIFT);

        if (!extent || extent->region->born - MIN(extent->region->born, between->origin) <= time)
            place(order, entry, true);
    }
}

void order_arrivals(const struct between_scans *between, const struct order_sink *sink)
{
    struct order order = { .between = between, .sink = sink };
    const guint count = between->waiting->len;

    for (guint i = 0; i < count; i++)
        if (!reference_at(&order, i)->is_access)
            page_index_intern(&order.touched, 0, page_of(reference_at(&order, i)));
    runs_compare(between->after, between->before, note_new, &order);
    runs_compare(between->before, between->after, note_gone, &order);
    order.is_placed = g_new0(bool, order.untouched.count + 1);

    const bool come_first = 2 * order.nr_left > order.untouched.count ||
                            page_index_find(&order.untouched, 0, between->next_guessed) != NO_INDEX;
    const guint pause = count_short_lived(&order) > 2 * (uint64_t)order.untouched.count ? count
                        : come_first || !order.touched.count                            ? 0
                                                             : before_longest_pause(&order);

    for (guint i = 0; i < count; i++) {
        if (i == pause)
            place_rest(&order, i, come_first ? UINT64_MAX : reference_at(&order, i)->time);
        sink->reference(sink->context, reference_at(&order, i));
        around_touch(&order, i, bring);
    }
    place_rest(&order, count, UINT64_MAX);
    page_index_release(&order.touched);
    page_index_release(&order.untouched);
    g_free(order.is_placed);
}
