/* analyze/policies/tpp.c - Transparent Page Placement: promote active pages on a hint fault. */
#include "analyze/policies/parts/hinted.h"

enum {
    TOUCHES = NR_HINTED_PARAMS
};

struct tpp {
    struct hinted hinted;
    uint8_t *nr_touches; /* by slow page, up to `needed`; NULL if that is 1 */
    uint8_t needed;
};

/*
 * A fault on an inactive page only marks it, and a fault on an active one promotes it. But the
 * patch leaves the inactive page armed, so one access faults again and again until it is active.
 */
static void fault(struct hinted *hinted, uint32_t page, uint64_t latency_ns G_GNUC_UNUSED)
{
    struct tpp *tpp = (struct tpp *)hinted;

    if (!tpp->nr_touches) {
        hinted_promote(hinted, page);
        return;
    }
    if (tpp->nr_touches[page] < tpp->needed)
        tpp->nr_touches[page]++;
    if (tpp->nr_touches[page] == tpp->needed && hinted_promote(hinted, page))
        tpp->nr_touches[page] = 0;
}

static void *create(const struct tiering *tiering, const double *params)
{
    static const struct hinted_rules rules = { .fault = fault, .arms_demoted = true };
    struct tpp *tpp = g_new0(struct tpp, 1);

    hinted_init(&tpp->hinted, tiering, params, &rules);
    tpp->needed = (uint8_t)params[TOUCHES];
    if (tpp->needed > 1)
        tpp->nr_touches = tiering_page_array(tiering, sizeof(uint8_t));
    return tpp;
}

static void destroy(void *state)
{
    struct tpp *tpp = state;

    hinted_release(&tpp->hinted);
    g_free(tpp->nr_touches);
    g_free(tpp);
}

static void left(void *state, uint32_t page, enum tier from)
{
    struct tpp *tpp = state;

    hinted_left(state, page, from);
    if (tpp->nr_touches)
        tpp->nr_touches[page] = 0;
}

const struct policy_ops tpp_policy = {
    .name = "tpp",
    .summary = "A hint fault promotes its page; reclaim keeps room free, and arms what it demotes.",
    .leaves_out = HINTED_LEAVES_OUT,
    .params = {
        HINTED_PARAMS("2%", "2%/10%"),
        [TOUCHES] = { "touches", PARAM_COUNT, "1",
                      "times a slow page must be armed and touched; 1 as in the patch",
                      .min = 1, .max = 255, .trials = "1/2/3" },
    },
    .window = HINTED_WINDOW,
    .create = create,
    .destroy = destroy,
    .keeps_room_free = true,
    .arrived = hinted_arrived,
    .left = left,
    .accessed = hinted_accessed,
    .window_ended = hinted_window_ended,
    .next_window = hinted_next_window,
    .explain = hinted_explain,
};
