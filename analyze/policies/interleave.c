/* analyze/policies/interleave.c - Linux's weighted interleave. */
#include "analyze/policies/policy.h"

enum {
    FAST,
    SLOW
};

struct interleave {
    const struct pages *pages;
    uint32_t fast_weight, total_weight;
};

static void *create(const struct tiering *tiering, const double *params)
{
    const struct interleave interleave = { tiering->pages, (uint32_t)params[FAST],
                                           (uint32_t)(params[FAST] + params[SLOW]) };

    if (tiering->starts_slow)
        tiering_note(tiering, "it only places new pages, so with --initial slow none is fast");
    return g_memdup2(&interleave, sizeof(interleave));
}

static bool admits(void *state, const struct activity *arrival)
{
    const struct interleave *interleave = state;

    return interleave->pages->index.number[arrival->page] % interleave->total_weight <
           interleave->fast_weight;
}

const struct policy_ops interleave_policy = {
    .name = "interleave",
    .summary = "Consecutive pages take turns between the tiers, by weight, and never move.",
    .leaves_out = "where a mapping's turns start: they go by address, not by offset",
    .params = {
        [FAST] = { "fast", PARAM_COUNT, "1", "pages in a turn of the fast tier, while it has room",
                   .min = 1, .max = 255, .trials = "1/2/4" },
        [SLOW] = { "slow", PARAM_COUNT, "1", "pages in a turn of the slow tier",
                   .min = 1, .max = 255, .trials = "1/3/9" },
    },
    .never_promotes = true,
    .create = create,
    .destroy = g_free,
    .admits = admits,
};
