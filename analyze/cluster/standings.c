#include "analyze/cluster/standings.h"

#include "analyze/output/json/policies.h"
#include "analyze/output/view.h"
#include "common/base/json.h"

/* As much of a trial as a comparison reads. */
struct contender {
    struct policy_ops ops;
    struct policy_choice choice;
    struct trial trial, bound;
};

json_t *standing_json(const struct row *row)
{
    const struct trial *trial = row->trial;

    /* clang-format off */
    return object_of(
        "is_bound", json_boolean(trial->choice->ops->scoring == SCORING_BOUND),
        "cost_ns", real(trial->cost.ns),
        "all_slow_ns", real(trial->cost.all_slow_ns),
        "slowdown", real(trial->cost.slowdown.value),
        "fast_share", real(trial->outcome.fast_share.value),
        NULL);
    /* clang-format on */
}

static struct row revive(struct contender *contender, const json_t *standing, const json_t *row)
{
    const bool is_bound = json_is_true(report_at(standing, "is_bound"));

    *contender = (struct contender){
        .ops = { .name = report_text(row, "policy"),
                 .scoring = is_bound ? SCORING_BOUND : SCORING_ONLINE },
        .choice = { .ops = &contender->ops },
        .trial = { .choice = &contender->choice,
                   .outcome.fast_share.value = report_number(standing, "fast_share"),
                   .cost = { .ns = report_number(standing, "cost_ns"),
                             .all_slow_ns = report_number(standing, "all_slow_ns"),
                             .slowdown.value = report_number(standing, "slowdown") } },
        .bound.outcome.findings = json_object_get(json_object_get(row, "bound"), "findings"),
    };
    return (struct row){
        .trial = &contender->trial,
        .bound = json_is_object(report_at(row, "bound")) ? &contender->bound : NULL,
    };
}

void standings_apply(const json_t *standings, json_t *rows, uint32_t nr_sizes)
{
    const size_t nr_rows = json_array_size(rows);
    g_autofree struct contender *contenders = g_new(struct contender, nr_rows);
    g_autofree struct row *revived = g_new(struct row, nr_rows);

    for (size_t i = 0; i < nr_rows; i++)
        revived[i] = revive(&contenders[i], json_array_get(standings, i), json_array_get(rows, i));
    table_compare(&(struct table){ .rows = revived, .nr_rows = nr_rows }, nr_sizes);
    for (size_t i = 0; i < nr_rows; i++)
        json_object_update_new(json_array_get(rows, i), report_comparison(&revived[i]));
}
