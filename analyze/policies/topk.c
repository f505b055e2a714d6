/* analyze/policies/topk.c - after each window, swap the hottest slow pages for the coldest fast. */
#include <math.h>

#include "analyze/policies/parts/heap.h"
#include "analyze/policies/parts/pooled_heat.h"

enum {
    DECAY,
    BUDGET,
    POOL,
    MARGIN
};

struct topk {
    const struct tiering *tiering;
    uint32_t budget;
    double margin;
    struct pooled_heat heat;

    /* These three are of the groups at the level in use. */
    uint16_t *nr_fast;
    struct heap candidates; /* with heat and slow pages, hottest first */
    struct heap victims;    /* with fast pages, coldest first */

    uint64_t samples_at[NR_LEVELS];
};

static void *create(const struct tiering *tiering, const double *params)
{
    struct topk *topk = g_new0(struct topk, 1);
    const uint32_t nr_pages = tiering->pages->index.count;

    topk->tiering = tiering;
    topk->budget = (uint32_t)params[BUDGET];
    topk->margin = params[MARGIN];
    topk->nr_fast = g_new0(uint16_t, nr_pages);
    pooled_heat_init(&topk->heat, tiering, params[DECAY], (uint32_t)params[POOL]);
    heap_init(&topk->candidates, nr_pages);
    heap_init(&topk->victims, nr_pages);
    return topk;
}

static void destroy(void *state)
{
    struct topk *topk = state;

    pooled_heat_release(&topk->heat);
    heap_release(&topk->candidates);
    heap_release(&topk->victims);
    g_free(topk->nr_fast);
    g_free(topk);
}

static uint16_t *nr_fast_around(const struct topk *topk, uint32_t page)
{
    return &topk->nr_fast[group_of_page(topk->tiering->pages, topk->heat.level, page)];
}

static void arrived(void *state, const struct activity *arrival)
{
    struct topk *topk = state;
    const uint32_t page = arrival->page;

    pooled_heat_count(&topk->heat, page, 1);
    if (topk->tiering->tier[page] == TIER_FAST)
        ++*nr_fast_around(topk, page);
}

static void left(void *state, uint32_t page, enum tier from)
{
    struct topk *topk = state;

    pooled_heat_count(&topk->heat, page, -1);
    if (from == TIER_FAST)
        --*nr_fast_around(topk, page);
}

static void accessed(void *state, const struct activity *access)
{
    struct topk *topk = state;

    if (!(access->flags & ACCESS_SCORED))
        return;
    pooled_heat_learn(&topk->heat, access);
    topk->samples_at[topk->heat.level]++;
}

static const struct group_heat *heat_of(const struct topk *topk, uint32_t group)
{
    return &topk->heat.levels[topk->heat.level].groups[group];
}

static uint32_t nr_slow(const struct topk *topk, uint32_t group)
{
    return (uint32_t)(heat_of(topk, group)->nr_resident - topk->nr_fast[group]);
}

static void requeue(struct topk *topk, uint32_t group)
{
    const float density = group_density(heat_of(topk, group));

    if (density > 0 && nr_slow(topk, group))
        heap_set(&topk->candidates, group, -density);
    else
        heap_remove(&topk->candidates, group);
    if (topk->nr_fast[group])
        heap_set(&topk->victims, group, density);
    else
        heap_remove(&topk->victims, group);
}

static void requeue_all(struct topk *topk)
{
    const struct pages *pages = topk->tiering->pages;

    heap_empty(&topk->candidates);
    heap_empty(&topk->victims);
    memset(topk->nr_fast, 0, pages->index.count * sizeof(*topk->nr_fast));
    for (uint32_t page = 0; page < pages->index.count; page++)
        if (topk->tiering->tier[page] == TIER_FAST)
            ++*nr_fast_around(topk, page);
    for (uint32_t group = 0; group < pages->levels[topk->heat.level].nr_groups; group++)
        requeue(topk, group);
}

/* Returns the first page from `page` on that is in the tier; there must be one. */
static uint32_t next_in(const struct topk *topk, uint32_t page, enum tier tier)
{
    while (topk->tiering->tier[page] != tier)
        page++;
    return page;
}

/* Asks for `count` promotions from `hot`, in place of pages of `cold` unless that is NO_INDEX. */
static void exchange(struct topk *topk, uint32_t hot, uint32_t cold, uint32_t count)
{
    const struct pages *pages = topk->tiering->pages;
    uint32_t page = group_first_page(pages, topk->heat.level, hot);
    uint32_t victim = cold == NO_INDEX ? cold : group_first_page(pages, topk->heat.level, cold);

    while (count--) {
        page = next_in(topk, page, TIER_SLOW);
        victim = cold == NO_INDEX ? cold : next_in(topk, victim, TIER_FAST);
        if (!tiering_promote(topk->tiering, page, victim))
            continue;
        topk->nr_fast[hot]++;
        if (cold != NO_INDEX)
            topk->nr_fast[cold]--;
    }
    requeue(topk, hot);
    if (cold != NO_INDEX)
        requeue(topk, cold);
}

/* Hundreds of pages should not change places over the noise in a few samples. */
static bool is_clearly_hotter(const struct topk *topk, uint32_t hot, uint32_t cold)
{
    const struct group_heat *a = heat_of(topk, hot), *b = heat_of(topk, cold);
    const double x = group_density(a) / topk->heat.scale, y = group_density(b) / topk->heat.scale;
    /* Of a decayed Poisson count, in the steady state; without decay it is the count itself. */
    const double spread = topk->heat.decay < 1 ? 1 / (1 + topk->heat.decay) : 1;

    return topk->heat.level == 0 ||
           x - y > topk->margin * sqrt(spread * (x / a->nr_resident + y / b->nr_resident));
}

static void rebalance(struct topk *topk)
{
    /* A throttled request uses up budget too, so the budget must not exceed what could move. */
    uint32_t budget = MIN(topk->budget, topk->tiering->capacity);

    while (budget && topk->candidates.count) {
        const struct heap_entry hot = topk->candidates.entries[0];
        uint32_t room = tiering_room(topk->tiering), cold = NO_INDEX;

        if (!room) {
            if (!topk->victims.count || -hot.key <= topk->victims.entries[0].key)
                return;
            cold = topk->victims.entries[0].id;
            room = topk->nr_fast[cold];
            if (!is_clearly_hotter(topk, hot.id, cold)) {
                heap_remove(&topk->candidates, hot.id); /* until its next sample */
                continue;
            }
        }

        const uint32_t count = MIN(MIN(budget, room), nr_slow(topk, hot.id));

        exchange(topk, hot.id, cold, count);
        budget -= count;
    }
}

static void window_ended(void *state)
{
    struct topk *topk = state;

    if (pooled_heat_rank(&topk->heat)) {
        requeue_all(topk);
    } else {
        const GArray *changed = topk->heat.levels[topk->heat.level].changed;

        for (guint i = 0; i < changed->len; i++)
            requeue(topk, g_array_index(changed, uint32_t, i));
    }
    rebalance(topk);
    pooled_heat_age(&topk->heat);
}

static void explain(const void *state, json_t *findings)
{
    const struct topk *topk = state;
    uint32_t usual = 0;

    for (uint32_t level = 1; level < NR_LEVELS; level++)
        if (topk->samples_at[level] > topk->samples_at[usual])
            usual = level;
    json_object_set_new(findings, "pooled_pages", json_integer(1 << (usual * LEVEL_BITS)));
}

/* In the order of the levels, and then CHOOSE_LEVEL. */
static const char *const pools[] = { "1", "8", "64", "512", "auto", NULL };

const struct policy_ops topk_policy = {
    .name = "topk",
    .summary = "After each window, the hottest slow pages replace colder fast ones.",
    .params = {
        [DECAY] = { "decay", PARAM_REAL, "0.9", "the share of heat that outlasts a window",
                    .max = 1, .trials = "0.5/0.9/0.99" },
        [BUDGET] = { "budget", PARAM_PAGES, "25%", "the most promotions in a window",
                     .trials = "25%/5%/1%" },
        [POOL] = { "pool", PARAM_CHOICE, "auto", "neighbouring pages that share their heat",
                   .choices = pools },
        [MARGIN] = { "margin", PARAM_REAL, "1.5",
                     "standard errors by which a pool must be the hotter", .max = 100 },
    },
    .create = create,
    .destroy = destroy,
    .arrived = arrived,
    .left = left,
    .accessed = accessed,
    .window_ended = window_ended,
    .explain = explain,
};
