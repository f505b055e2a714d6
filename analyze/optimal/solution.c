#include "analyze/optimal/solution.h"

#include "analyze/optimal/exact.h"
#include "analyze/optimal/lagrange.h"
#include "analyze/optimal/repair.h"

enum {
    STEPS_PER_SPAN = 3000, /* of the limit, so that raising it buys time as well */
    FEWEST_STEPS = 10000000
};

struct solution solution_find(const struct problem *problem, uint32_t exact_limit)
{
    g_autofree double *rent = g_new(double, problem->nr_slots + 1);
    struct solution solution = { .plan = g_new0(uint8_t, problem->nr_spans + 1) };
    const double bound_ns = lagrange_solve(problem, rent, solution.plan);
    const uint64_t max_steps = FEWEST_STEPS + (uint64_t)exact_limit * STEPS_PER_SPAN;

    solution.is_exact =
        problem->nr_spans <= exact_limit && exact_solve(problem, rent, max_steps, solution.plan);
    if (!solution.is_exact)
        repair_plan(problem, rent, solution.plan);
    solution.cost_ns = problem_cost(problem, solution.plan);
    solution.bound_ns = solution.is_exact ? solution.cost_ns : bound_ns;
    return solution;
}

void solution_explain(const struct solution *solution, json_t *findings)
{
    const double cost = solution->cost_ns, bound = solution->bound_ns;

    json_object_set_new(findings, "method",
                        json_string(solution->is_exact ? "exact" : "lagrangian"));
    json_object_set_new(findings, "schedule_ns", json_real(cost));
    json_object_set_new(findings, "distance",
                        cost <= bound ? json_real(0)
                        : bound > 0   ? json_real(cost / bound - 1)
                                      : json_null());
}
