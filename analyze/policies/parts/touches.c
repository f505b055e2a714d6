#include "analyze/policies/parts/touches.h"

#include <math.h>

#include "common/base/units.h"

enum {
    NARROW_LEVEL = 2,
    WIDE_LEVEL = 3,
    FIRST_EPOCH = 2 /* so that a zeroed record is never recent */
};

void touches_init(struct touches *touches, const struct tiering *tiering, uint64_t epoch_ns)
{
    const struct page_level *levels = tiering->pages->levels;

    *touches = (struct touches){
        .tiering = tiering,
        .random = g_rand_new_with_seed(tiering->seed),
        .epoch_ns = epoch_ns,
        .by_page = g_new0(struct recent_accesses, tiering_nr_pages(tiering)),
        .narrow = g_new0(struct neighbourhood, levels[NARROW_LEVEL].nr_groups),
        .wide = g_new0(struct neighbourhood, levels[WIDE_LEVEL].nr_groups),
    };
}

void touches_release(struct touches *touches)
{
    g_rand_free(touches->random);
    g_free(touches->by_page);
    g_free(touches->narrow);
    g_free(touches->wide);
}

void touches_note(const struct touches *touches)
{
    const struct tiering *tiering = touches->tiering;

    if (isnan(tiering->accesses_per_weight))
        tiering_note(tiering, "the original sees every access, but the input has no period: the "
                              "samples are taken for all the accesses");
    else if (touches->has_any)
        tiering_note(tiering,
                     "the original sees every access: those between samples are drawn at random, "
                     "at the rates of earlier samples%s",
                     tiering->accesses_per_weight == 1 ? ""
                                                       : ", taking all time for memory accesses");
}

static uint32_t group_of(const struct touches *touches, uint32_t page)
{
    return group_of_page(touches->tiering->pages, NARROW_LEVEL, page);
}

static struct neighbourhood *around(const struct touches *touches, uint32_t group)
{
    return &touches->wide[touches->tiering->pages->levels[NARROW_LEVEL].group_above[group]];
}

void touches_arrived(struct touches *touches, uint32_t page)
{
    const uint32_t group = group_of(touches, page);

    touches->narrow[group].nr_resident++;
    around(touches, group)->nr_resident++;
}

void touches_left(struct touches *touches, uint32_t page)
{
    const uint32_t group = group_of(touches, page);

    touches->narrow[group].nr_resident--;
    around(touches, group)->nr_resident--;
    if (touches->has_any)
        touches->by_page[page] = (struct recent_accesses){ 0 };
}

static void follow_clock(struct touches *touches)
{
    if (touches->tiering->now < touches->epoch_end)
        return;

    const uint64_t past = touches->tiering->now / touches->epoch_ns;

    touches->epoch = (uint32_t)past + FIRST_EPOCH;
    touches->epoch_end = (past + 1) * touches->epoch_ns;
    touches->counted_since = (past - (past > 0)) * touches->epoch_ns;
}

static bool is_recent(const struct touches *touches, const struct recent_accesses *record)
{
    return touches->epoch - record->epoch <= 1;
}

/* Brings the record to the present epoch, and returns whether it had a recent sample. */
static bool renew(const struct touches *touches, struct recent_accesses *record)
{
    const bool was_recent = is_recent(touches, record);

    if (record->epoch != touches->epoch)
        *record = (struct recent_accesses){ 0, was_recent ? record->latest : 0, touches->epoch };
    return was_recent;
}

void touches_learn(struct touches *touches, const struct activity *access)
{
    const double per_weight =
        access->flags & ACCESS_SCORED ? touches->tiering->accesses_per_weight : 1;
    const float unsampled = (float)(access->weight * per_weight - 1);

    if (!(unsampled > 0))
        return;
    follow_clock(touches);
    touches->has_any = true;

    const uint32_t group = group_of(touches, access->page);
    struct recent_accesses *const narrowing[] = { &around(touches, group)->accesses,
                                                  &touches->narrow[group].accesses,
                                                  &touches->by_page[access->page] };
    struct recent_accesses *narrowest = &touches->everywhere;

    renew(touches, narrowest);
    for (size_t i = 0; i < G_N_ELEMENTS(narrowing); i++)
        if (renew(touches, narrowing[i]))
            narrowest = narrowing[i];
    narrowest->latest += unsampled;
}

/* Returns accesses per nanosecond, for each of the pages that share them. */
static double rate_of(const struct touches *touches, const struct recent_accesses *record,
                      uint32_t nr_pages)
{
    const uint64_t span = MAX(touches->tiering->now - touches->counted_since, NS_PER_MS);

    if (!is_recent(touches, record) || !nr_pages)
        return 0;
    return (record->latest + (record->epoch == touches->epoch ? record->earlier : 0)) /
           ((double)span * nr_pages);
}

static double shared_rate(const struct touches *touches, uint32_t group)
{
    const struct neighbourhood *narrow = &touches->narrow[group], *wide = around(touches, group);

    return rate_of(touches, &narrow->accesses, narrow->nr_resident) +
           rate_of(touches, &wide->accesses, wide->nr_resident) +
           rate_of(touches, &touches->everywhere, touches->tiering->nr_resident);
}

static double draw_exponential(const struct touches *touches)
{
    return -log((g_rand_int(touches->random) + 0.5) * 0x1p-32);
}

double touches_wait(struct touches *touches, uint32_t page)
{
    if (!touches->has_any)
        return INFINITY;
    follow_clock(touches);

    const double rate = rate_of(touches, &touches->by_page[page], 1) +
                        shared_rate(touches, group_of(touches, page));

    return rate > 0 ? draw_exponential(touches) / rate : INFINITY;
}

void touches_within(struct touches *touches, uint32_t first, uint32_t end, double span_ns,
                    touch_fn *report, void *context)
{
    const struct tiering *tiering = touches->tiering;

    if (!touches->has_any)
        return;
    follow_clock(touches);
    for (uint32_t page = first; page < end;) {
        const uint32_t group = group_of(touches, page);
        const uint32_t stop = MIN(end, group_first_page(tiering->pages, NARROW_LEVEL, group + 1));
        const double shared = shared_rate(touches, group);

        if (is_recent(touches, &touches->narrow[group].accesses)) {
            for (; page < stop; page++) {
                if (tiering->tier[page] != TIER_SLOW)
                    continue;

                const double rate = shared + rate_of(touches, &touches->by_page[page], 1);
                const double wait = rate > 0 ? draw_exponential(touches) / rate : INFINITY;

                if (wait < span_ns)
                    report(context, page, wait);
            }
        }
        /* Equal rates: lay the pages' spans end to end, and jump to the next access. */
        while (page < stop && shared > 0 && touches->narrow[group].nr_resident) {
            const double spans = draw_exponential(touches) / (shared * span_ns);

            if (spans >= stop - page)
                break;
            page += (uint32_t)spans;
            if (tiering->tier[page] == TIER_SLOW)
                report(context, page, (spans - floor(spans)) * span_ns);
            page++;
        }
        page = stop;
    }
}
