#include "analyze/output/csv/rows.h"

#include "analyze/output/view.h"
#include "common/base/cell.h"

/* Scripts count on this order: only append. */
static const struct {
    const char *name;
    const char *path; /* within the row if it starts with a dot, else within the report */
} columns[] = {
    { "input", "input" },
    { "name", "trace.name" },
    { "policy", ".policy" },
    { "label", ".label" },
    { "params", ".params" },
    { "scoring", ".scoring" },
    { "footprint_bytes", "trace.footprint_bytes" },
    { "fast_bytes", ".fast_bytes" },
    { "page_size", ".page_size" },
    { "fast_share", ".fast_share" },
    { "fast_share_low", ".fast_share_ci.0" },
    { "fast_share_high", ".fast_share_ci.1" },
    { "promotions", ".promotions" },
    { "demotions", ".demotions" },
    { "slowdown", ".slowdown" },
    { "slowdown_low", ".slowdown_ci.0" },
    { "slowdown_high", ".slowdown_ci.1" },
    { "slowdown_basis", ".slowdown_basis" },
    { "size_index", ".size_index" },
    { "rank", ".rank" },
    { "cost", ".cost" },
    { "ping_pongs", ".ping_pongs" },
    { "gap_cost", ".gap_to_optimal.cost" },
    { "gap_cost_to_bound", ".gap_to_optimal.cost_to_bound" },
    { "bound_fast_share", ".bound.fast_share" },
    { "target_met", ".met" },
    { "start_s", "trace.start_s" },
    { "end_s", "trace.end_s" },
};

static void print_rows(const json_t *report, const json_t *rows, FILE *out)
{
    const json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        for (size_t c = 0; c < G_N_ELEMENTS(columns); c++) {
            const char *path = columns[c].path;

            cell_print_json(*path == '.' ? report_at(row, path + 1) : report_at(report, path), out);
            fputc(c + 1 < G_N_ELEMENTS(columns) ? ',' : '\n', out);
        }
    }
}

void rows_print(const json_t *report, bool with_header, FILE *out)
{
    for (size_t c = 0; with_header && c < G_N_ELEMENTS(columns); c++)
        fprintf(out, "%s%c", columns[c].name, c + 1 < G_N_ELEMENTS(columns) ? ',' : '\n');
    print_rows(report, report_at(report, "policies"), out);
    print_rows(report, report_at(report, "target.policies"), out);
}
