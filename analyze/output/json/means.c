#include "analyze/output/json/means.h"

#include "analyze/output/view.h"
#include "common/base/json.h"

enum {
    MOST_NAMED = 3
};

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

/* True if the mean hides the other inputs' shares. */
static bool is_zeroed(const json_t *row)
{
    const json_t *share;
    size_t i;

    json_array_foreach (report_at(row, "fast_shares"), i, share)
        if (report_number(share, "") > 0)
            return report_number(row, "fast_share") == 0;
    return false;
}

static json_t *zero_warning(const json_t *means, bool of_all_rows)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    const json_t *row;
    size_t i, nr_zeroed = 0;

    json_array_foreach (report_at(means, "policies"), i, row)
        if ((of_all_rows || row_is_shown(means, row)) && is_zeroed(row) &&
            ++nr_zeroed <= MOST_NAMED)
            g_string_append_printf(rows, "%s%s at %s", rows->len ? ", " : "",
                                   report_text(row, "label"), report_text(row, "size"));
    if (nr_zeroed > MOST_NAMED)
        g_string_append_printf(rows, " and %zu more", nr_zeroed - MOST_NAMED);
    return nr_zeroed ? json_sprintf("a fast share of 0 on one input makes the geometric mean 0, "
                                    "whatever the others have: %s",
                                    rows->str)
                     : json_null();
}

json_t *means_report(const json_t *reports, const struct request *request)
{
    json_t *rows = json_array();

    for (size_t i = 0; i < json_array_size(report_at(reports, "0.policies")); i++)
        json_array_append_new(rows, mean_row(reports, i, request));

    const json_t *trace = report_at(reports, "0.trace");
    json_t *range = object_of("start_s", real(report_number(trace, "start_s")), "end_s",
                              real(report_number(trace, "end_s")), NULL);
    json_t *means = object_of("input", json_string("geomean"), "trace", range, "swept",
                              json_boolean(request->is_swept), "policies", rows, NULL);

    json_object_set_new(means, "warning", zero_warning(means, request->csv));
    return means;
}
