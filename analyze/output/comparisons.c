#include "analyze/output/comparisons.h"

#include <errno.h>

#include "analyze/output/report.h"
#include "common/base/json.h"

#define HOW_TO_MEASURE "give the file of pact-replay SCHEDULE --compare --stats FILE"

static int read_one(json_t *comparisons, const char *path, struct diag *diag)
{
    json_error_t error;
    json_auto_t *stats = json_load_file(path, 0, &error);

    if (!stats)
        return diag_set(diag, -EINVAL, HOW_TO_MEASURE, "--measured: cannot read %s: %s", path,
                        error.text);

    const double predicted = report_number(stats, "comparison.predicted_slowdown");
    const json_t *arm = report_at(stats, "comparison.schedule");

    if (isnan(report_number(arm, "slowdown")))
        return diag_set(diag, -EINVAL, HOW_TO_MEASURE, "--measured: %s has no measured slowdown",
                        path);
    if (isnan(predicted))
        return diag_set(diag, -EINVAL, "leave it out",
                        "--measured: the schedule behind %s predicted no slowdown", path);
    /* clang-format off */
    json_array_append_new(comparisons, object_of(
        "path", json_string_nocheck(path),
        "policy", json_string(report_text(stats, "schedule.policy")),
        "predicted", real(predicted),
        "measured", real(report_number(arm, "slowdown")),
        "measured_ci", shared(json_object_get(arm, "slowdown_ci")),
        NULL));
    /* clang-format on */
    return 0;
}

int comparisons_read(json_t *comparisons, const char *paths, struct diag *diag)
{
    g_auto(GStrv) list = g_strsplit(*paths ? paths : ",", ",", -1);
    int err = 0;

    for (char **path = list; *path && !err; path++)
        err = read_one(comparisons, *path, diag);
    return err;
}
