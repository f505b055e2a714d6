#include "analyze/measured.h"

#include <errno.h>

#include "analyze/output/view.h"
#include "common/base/json.h"

#define HOW_TO_MEASURE "give the file of pact-replay SCHEDULE --compare --stats FILE"
#define MOST_SLOWDOWN 1e6

/* True for what is unknown too. */
static bool is_plausible(double slowdown)
{
    return !(fabs(slowdown) > MOST_SLOWDOWN);
}

int measured_read(json_t *comparisons, const char *path, struct diag *diag)
{
    json_error_t error;
    json_auto_t *stats = json_load_file(path, 0, &error);

    if (!stats)
        return diag_set(diag, -EINVAL, HOW_TO_MEASURE, "--measured: cannot read %s: %s", path,
                        error.text);

    const double predicted = report_number(stats, "comparison.predicted_slowdown");
    const json_t *arm = report_at(stats, "comparison.schedule");
    const struct ranged measured = report_ranged(arm, "slowdown");

    if (isnan(measured.value))
        return diag_set(diag, -EINVAL, HOW_TO_MEASURE, "--measured: %s has no measured slowdown",
                        path);
    if (isnan(predicted))
        return diag_set(diag, -EINVAL, "leave it out",
                        "--measured: the schedule behind %s predicted no slowdown", path);
    if (!is_plausible(predicted) || !is_plausible(measured.value) || !is_plausible(measured.low) ||
        !is_plausible(measured.high) || measured.low > measured.high)
        return diag_set(diag, -EINVAL, HOW_TO_MEASURE, "--measured: %s has an impossible slowdown",
                        path);
    /* clang-format off */
    json_array_append_new(comparisons, object_of(
        "policy", json_string(report_text(stats, "schedule.policy")),
        "predicted", real(predicted),
        "measured", real(measured.value),
        "measured_ci", shared(json_object_get(arm, "slowdown_ci")),
        NULL));
    /* clang-format on */
    return 0;
}
