/* analyze/main.c - pact-analyze: each input in turn, to the outputs that were asked for. */
#include <errno.h>
#include <stdio.h>

#include "analyze/output/course_json.h"
#include "analyze/output/dump.h"
#include "analyze/output/means.h"
#include "analyze/output/publish.h"
#include "analyze/output/report.h"
#include "analyze/output/rows.h"
#include "analyze/output/text.h"
#include "analyze/output/text_rows.h"
#include "common/base/options.h"
#include "common/base/text.h"

enum {
    EXIT_USAGE = 2
};

static void print_report(const struct request *request, const json_t *report, bool is_first)
{
    if (request->json) {
        json_dumpf(report, stdout, JSON_REAL_PRECISION(12));
        putchar('\n');
    } else if (request->csv) {
        rows_print(report, is_first, stdout);
    } else {
        if (!is_first)
            putchar('\n');
        text_print(report, request, stdout);
    }
}

static void print_means(const struct request *request, const json_t *reports, struct diag *diag)
{
    json_auto_t *means = means_report(reports, request);

    if (*report_text(means, "warning") && (!request->json || request_draws(request)))
        diag_warn(diag, "%s", report_text(means, "warning"));
    if (request->csv)
        rows_print(means, false, stdout);
    else if (!request->json)
        text_print_means(means, stdout);
}

static int write_results(struct analysis *analysis, json_t *printed, struct diag *diag)
{
    const struct request *request = analysis->request;
    json_auto_t *report = report_build(analysis, diag);
    int err = request->schedule ? schedule_save(&analysis->schedule, request->schedule, diag) : 0;

    if (err)
        return err;
    course_json_add(report, analysis);
    if (!request->dump)
        print_report(request, report, json_array_size(printed) == 0);
    json_array_append(printed, report);
    return 0;
}

static void name_input_in_warnings(const char *path, struct diag *diag)
{
    for (guint i = 0; diag->warnings && i < diag->warnings->len; i++) {
        g_autofree char *warning = diag->warnings->pdata[i];

        diag->warnings->pdata[i] = g_strconcat(path, ": ", warning, NULL);
    }
}

static int analyze_input(const struct request *request, size_t number, json_t *printed)
{
    const char *path = request->inputs[number];
    const bool is_needed = !request->dump || dump_needs_analysis(request->dump) ||
                           request->schedule || request_draws(request);
    struct analysis analysis;
    struct diag diag = { 0 };
    int err = analysis_open(&analysis, path, request, &diag);

    if (!err && is_needed)
        err = analysis_run(&analysis, &diag);
    if (!err && request->dump)
        err = dump_print(&analysis, request->dump, stdout, &diag);
    if (err)
        diag_locate(&diag, err, "%s", path);
    else if (is_needed)
        err = write_results(&analysis, printed, &diag);
    if (!err && (fflush(stdout) != 0 || ferror(stdout)))
        err = diag_errno(&diag, "check where stdout leads", "cannot write the results");
    if (request->inputs[1])
        name_input_in_warnings(path, &diag);
    diag_print(&diag);
    diag_clear(&diag);
    analysis_close(&analysis);
    return err;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    g_autofree char *arguments = text_command(argv + (argv[0] != NULL));
    struct request request;
    struct diag diag = { 0 };
    const int result = request_parse(&request, argv, &diag);
    int status = result < 0 ? EXIT_USAGE : EXIT_SUCCESS;
    json_auto_t *printed = json_array();

    diag_print(&diag);
    if (result == 0 && request.list_policies) {
        g_autofree char *text = policies_describe();

        fputs(text, stdout);
    } else if (result == 0 && cost_is_command(&request.cost)) {
        if (cost_command(&request.cost, &request.machine, stdout, &diag) < 0)
            status = EXIT_FAILURE;
        diag_print(&diag);
        diag_clear(&diag);
    } else if (result == 0) {
        for (size_t i = 0; request.inputs[i]; i++)
            if (analyze_input(&request, i, printed) < 0)
                status = EXIT_FAILURE;
        /* Means that left an input out would pass for means of all. */
        if (status == EXIT_SUCCESS && json_array_size(printed) > 1)
            print_means(&request, printed, &diag);
        fflush(stdout);
        if (status == EXIT_SUCCESS && request_draws(&request) &&
            publish(&request, printed, arguments, &diag) < 0)
            status = EXIT_FAILURE;
        diag_print(&diag);
        diag_clear(&diag);
    }
    request_release(&request);
    return status;
}
