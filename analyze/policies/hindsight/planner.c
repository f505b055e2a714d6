#include "analyze/policies/hindsight/planner.h"

#include "analyze/policies/hindsight/forecast.h"

void planner_init(struct planner *planner, const struct tiering *tiering, uint32_t exact_limit,
                  uint32_t max_visits)
{
    *planner = (struct planner){ .exact_limit = exact_limit, .findings = json_object() };
    history_init(&planner->history, tiering, max_visits);
}

double planner_plan(struct planner *planner, bool is_fixed)
{
    struct history *history = &planner->history;
    struct draft draft;

    if (history->tiering->holds_out && history->tiering->only_sampled)
        tiering_note(history->tiering,
                     "only sampled pages are known, and it may not use that each arrives with a "
                     "sample, as online policies do; it errs low, so give --footprint");
    history_close(history);
    draft_init(&draft, history, is_fixed);
    draft.all_slow_ns = planner->unavoidable_ns;
    if (history->tiering->holds_out)
        forecast_gains(&draft, planner->findings);
    else
        draft_add_visits(&draft);
    g_clear_pointer(&history->visits, g_array_unref);

    struct problem problem = draft_finish(&draft);
    const struct solution solution = solution_find(&problem, planner->exact_limit);

    solution_explain(&solution, planner->findings);
    script_init(&planner->script, history, &problem, solution.plan);
    g_free(solution.plan);
    problem_release(&problem);
    history_release(history);
    return solution.bound_ns;
}

void planner_destroy(void *state)
{
    struct planner *planner = state;

    script_release(&planner->script);
    history_release(&planner->history);
    json_decref(planner->findings);
    g_free(planner);
}

void planner_explain(const void *state, json_t *findings)
{
    json_object_update(findings, ((const struct planner *)state)->findings);
}
