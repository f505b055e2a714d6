#include "analyze/output/print.h"

#include "analyze/output/csv/rows.h"
#include "analyze/output/json/means.h"
#include "analyze/output/text/text.h"
#include "analyze/output/view.h"

void print_report(const struct request *request, const json_t *report, bool is_first, FILE *out)
{
    if (request->json) {
        /* Some control characters lie beyond ASCII. */
        json_dumpf(report, out, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
        fputc('\n', out);
    } else if (request->csv) {
        rows_print(report, is_first, out);
    } else {
        if (!is_first)
            fputc('\n', out);
        text_print(report, request, out);
    }
}

void print_means(const struct request *request, const json_t *reports, FILE *out, struct diag *diag)
{
    if (json_array_size(reports) < 2)
        return;

    json_auto_t *means = means_report(reports, request);

    if (*report_text(means, "warning") && (!request->json || request_draws(request)))
        diag_warn(diag, "%s", report_text(means, "warning"));
    if (request->csv)
        rows_print(means, false, out);
    else if (!request->json)
        text_print_means(means, out);
}

int print_flush(struct diag *diag)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return 0;
    return diag_errno(diag, "check where stdout leads", "cannot write the results");
}
