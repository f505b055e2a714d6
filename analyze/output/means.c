#include "analyze/output/means.h"

#include "analyze/output/report.h"
#include "common/base/json.h"
#include "common/base/units.h"

static json_t *mean_row(const json_t *reports, size_t index, const struct request *request)
{
    const json_t *first = json_array_get(report_at(reports, "0.policies"), index), *report;
    const struct fast_size *size =
        &g_array_index(request->sizes, struct fast_size, report_count(first, "size_index"));
    json_t *shares = json_array();
    double share_logs = 0, time_logs = 0;
    size_t i;

    json_array_foreach (reports, i, report) {
        const json_t *row = json_array_get(report_at(report, "policies"), index);

        json_array_append_new(shares, real(report_number(row, "fast_share")));
        share_logs += log(report_number(row, "fast_share"));
        time_logs += log1p(report_number(row, "slowdown"));
    }

    const double nr_reports = (double)json_array_size(reports);

    /* Tuning may have chosen other parameters for each input. */
    /* clang-format off */
    return object_of(
        "policy", json_string(report_text(first, "policy")),
        "label", json_string(report_text(first, request->tune ? "sweep_label" : "label")),
        "scoring", json_string(report_text(first, "scoring")),
        "size", json_string(size->is_share ? format_percent(size->share).text : format_size(size->bytes).text),
        "size_index", count(report_count(first, "size_index")),
        "fast_shares", shares,
        "fast_share", real(exp(share_logs / nr_reports)),
        "slowdown", real(expm1(time_logs / nr_reports)),
        NULL);
    /* clang-format on */
}

json_t *means_report(const json_t *reports, const struct request *request)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < json_array_size(report_at(reports, "0.policies")); i++)
        json_array_append_new(rows, mean_row(reports, i, request));
    return object_of("input", json_string("geomean"), "swept", json_boolean(request->is_swept),
                     "policies", rows, NULL);
}
