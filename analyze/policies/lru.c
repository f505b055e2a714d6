/* analyze/policies/lru.c - classic demand paging, evicting the least recently sampled page. */
#include "analyze/policies/parts/page_list.h"
#include "analyze/policies/policy.h"

struct lru {
    const struct tiering *tiering;
    struct page_lists fast; /* one list, least recent first */
};

static void *create(const struct tiering *tiering, const double *params G_GNUC_UNUSED)
{
    struct lru *lru = g_new(struct lru, 1);

    lru->tiering = tiering;
    page_lists_init(&lru->fast, tiering_nr_pages(tiering), 1);
    return lru;
}

static void destroy(void *state)
{
    struct lru *lru = state;

    page_lists_release(&lru->fast);
    g_free(lru);
}

/* A page that is known only by its first sample misses then, as in a cache. */
static bool admits(void *state, const struct activity *arrival G_GNUC_UNUSED)
{
    return !((const struct lru *)state)->tiering->only_sampled;
}

static void arrived(void *state, const struct activity *arrival)
{
    struct lru *lru = state;

    if (lru->tiering->tier[arrival->page] == TIER_FAST)
        page_list_append(&lru->fast, 0, arrival->page);
}

static void left(void *state, uint32_t page, enum tier from G_GNUC_UNUSED)
{
    page_list_remove(&((struct lru *)state)->fast, page);
}

static void accessed(void *state, const struct activity *access)
{
    struct lru *lru = state;
    const struct tiering *tiering = lru->tiering;

    if (!(access->flags & ACCESS_SCORED))
        return;
    if (tiering->tier[access->page] == TIER_SLOW) {
        const uint32_t victim = tiering_room(tiering) ? NO_INDEX : page_list_first(&lru->fast, 0);

        if (!tiering_promote(tiering, access->page, victim))
            return;
        if (victim != NO_INDEX)
            page_list_remove(&lru->fast, victim);
    }
    page_list_append(&lru->fast, 0, access->page);
}

const struct policy_ops lru_policy = {
    .name = "lru",
    .summary = "Each sample of a slow page promotes it, in place of the least recently sampled.",
    .leaves_out = "the accesses between samples",
    .create = create,
    .destroy = destroy,
    .admits = admits,
    .arrived = arrived,
    .left = left,
    .accessed = accessed,
};
