/* analyze/policies/static.c - the best placement in which each page keeps its tier for life. */
#include "analyze/policies/hindsight/planner.h"
#include "analyze/policies/policy.h"

enum {
    EXACT_LIMIT = 100000
};

struct fixed {
    struct planner planner;
    uint8_t block;            /* of the last sample studied */
    uint32_t *arrival_window; /* by page; only for a bound whose pages start slow */
};

static void *create(const struct tiering *tiering, const double *params G_GNUC_UNUSED)
{
    struct fixed *fixed = g_new0(struct fixed, 1);

    planner_init(&fixed->planner, tiering, EXACT_LIMIT, UINT32_MAX);
    if (tiering->starts_slow && !tiering->holds_out)
        fixed->arrival_window = g_new0(uint32_t, tiering_nr_pages(tiering));
    return fixed;
}

static void destroy(void *state)
{
    g_free(((struct fixed *)state)->arrival_window);
    planner_destroy(state);
}

/* The history's windows are the blocks, each of which the others must foretell. */
static void study(void *state, const struct activity *activity)
{
    struct fixed *fixed = state;
    struct history *history = &fixed->planner.history;
    const struct tiering *tiering = history->tiering;
    const uint32_t window = (uint32_t)(tiering->now / tiering->window);

    if (fixed->arrival_window && activity->kind == PAGE_ARRIVES)
        fixed->arrival_window[activity->page] = window;
    if (activity->kind == PAGE_ACCESSED && (activity->flags & ACCESS_SCORED)) {
        if (tiering->holds_out)
            fixed->block = activity->block;
        /* No promotion comes in time for this one. */
        if (fixed->arrival_window && fixed->arrival_window[activity->page] == window) {
            fixed->planner.unavoidable_ns += activity->weight * tiering->interval->price;
            return;
        }
    }
    history_note(history, activity, fixed->block, 0);
}

static void studied(void *state)
{
    planner_plan(state, true);
}

const struct policy_ops static_policy = {
    .name = "static",
    .summary = "The best fixed placement with hindsight: a page keeps its tier for life.",
    .never_promotes = true,
    .scoring = SCORING_HELD_OUT_BLOCKS,
    .create = create,
    .destroy = destroy,
    .study = study,
    .studied = studied,
    .admits = script_admits,
    .arrived = script_arrived,
    .left = script_left,
    .window_ended = script_window_ended,
    .explain = planner_explain,
};
