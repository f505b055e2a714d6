/* analyze/policies/optimal.c - the cheapest schedule with hindsight, moves included. */
#include "analyze/policies/hindsight/planner.h"
#include "analyze/policies/policy.h"
#include "common/base/units.h"

enum {
    EXACT,
    LIMIT
};

static void *create(const struct tiering *tiering, const double *params)
{
    struct planner *planner = g_new(struct planner, 1);

    planner_init(planner, tiering, (uint32_t)params[EXACT], (uint32_t)params[LIMIT]);
    return planner;
}

/* The halves of each studied run are the parts, so that they too lie apart in time. */
static void study(void *state, const struct activity *activity)
{
    struct history *history = &((struct planner *)state)->history;
    const struct tiering *tiering = history->tiering;
    const uint64_t length = MAX(tiering->run_length, NR_PARTS);
    const uint64_t part = tiering->holds_out ? history->nr_samples % length * NR_PARTS / length : 0;

    history_note(history, activity, tiering->now / tiering->window, (uint32_t)part);
}

static void studied(void *state)
{
    struct planner *planner = state;
    const struct tiering *tiering = planner->history.tiering;
    const uint64_t stride = UINT64_C(1) << planner->history.coarseness;
    const uint32_t limit = planner->history.max_visits;
    const double bound_ns = planner_plan(planner, false);

    if (stride > 1) {
        json_object_set_new(planner->findings, "merged_windows", json_integer((json_int_t)stride));
        tiering_note(tiering,
                     "to keep within %s sampled page-windows it moves only every %s windows, and "
                     "gives no lower bound",
                     format_count(limit).text, format_count(stride).text);
    } else if (!tiering->holds_out) {
        json_object_set_new(planner->findings, "lower_bound_ns", json_real(bound_ns));
    }
}

const struct policy_ops optimal_policy = {
    .name = "optimal",
    .summary = "The cheapest schedule with hindsight, the cost of its moves included.",
    .params = {
        [EXACT] = { "exact", PARAM_COUNT, "100000", "the most page-windows to solve exactly",
                    .max = 1e7 },
        [LIMIT] = { "limit", PARAM_COUNT, "25000000",
                    "the most sampled page-windows to keep, before windows are merged",
                    .min = 1, .max = 5e8 },
    },
    .scoring = SCORING_HELD_OUT_WINDOWS,
    .create = create,
    .destroy = planner_destroy,
    .study = study,
    .studied = studied,
    .admits = script_admits,
    .arrived = script_arrived,
    .left = script_left,
    .window_ended = script_window_ended,
    .explain = planner_explain,
};
