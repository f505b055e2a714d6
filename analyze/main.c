/* analyze/main.c - pact-analyze: each input in turn, to the outputs that were asked for. */
#include <errno.h>
#include <stdio.h>

#include "analyze/cluster/merge.h"
#include "analyze/cluster/shard.h"
#include "analyze/cluster/slurm.h"
#include "analyze/output/course_json.h"
#include "analyze/output/dump.h"
#include "analyze/output/means.h"
#include "analyze/output/publish.h"
#include "analyze/output/report.h"
#include "analyze/output/rows.h"
#include "analyze/output/text.h"
#include "analyze/output/text_rows.h"
#include "common/base/options.h"
#include "common/base/output.h"
#include "common/base/text.h"

enum {
    EXIT_USAGE = 2
};

static void print_report(const struct request *request, const json_t *report, bool is_first,
                         FILE *out)
{
    if (request->json) {
        json_dumpf(report, out, JSON_REAL_PRECISION(12));
        fputc('\n', out);
    } else if (request->csv) {
        rows_print(report, is_first, out);
    } else {
        if (!is_first)
            fputc('\n', out);
        text_print(report, request, out);
    }
}

static void print_means(const struct request *request, const json_t *reports, FILE *out,
                        struct diag *diag)
{
    json_auto_t *means = means_report(reports, request);

    if (*report_text(means, "warning") && (!request->json || request_draws(request)))
        diag_warn(diag, "%s", report_text(means, "warning"));
    if (request->csv)
        rows_print(means, false, out);
    else if (!request->json)
        text_print_means(means, out);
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
        print_report(request, report, json_array_size(printed) == 0, stdout);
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

/* Goes on after an input that fails. */
static int analyze_inputs(const struct request *request, struct diag *diag)
{
    g_autofree char *arguments = text_command(request->cluster.words.argv);
    json_auto_t *printed = json_array();
    int err = 0;

    for (size_t i = 0; request->inputs[i]; i++)
        if (analyze_input(request, i, printed) < 0)
            err = -EINVAL;
    /* Means that left an input out would pass for means of all. */
    if (!err && json_array_size(printed) > 1)
        print_means(request, printed, stdout, diag);
    fflush(stdout);
    return !err && request_draws(request) ? publish(request, printed, arguments, diag) : err;
}

static void repeat_warnings(const json_t *report, bool names_input)
{
    const json_t *warnings = report_at(report, "warnings"), *warning;
    struct diag diag = { 0 };
    size_t i;

    json_array_foreach (warnings, i, warning)
        diag_warn(&diag, "%s", report_text(warning, ""));
    if (names_input)
        name_input_in_warnings(report_text(report, "input"), &diag);
    diag_print(&diag);
    diag_clear(&diag);
}

/* The result comes last, so that a file of it tells that the figures are there too. */
static int merge(struct request *request, struct diag *diag)
{
    json_auto_t *reports = json_array();
    g_autofree char *arguments = NULL, *text = NULL;
    size_t size = 0;
    int err = merge_shards(request, reports, &arguments, diag);

    if (err)
        return err;

    const size_t count = json_array_size(reports);
    FILE *out = request->cluster.output ? open_memstream(&text, &size) : stdout;

    for (size_t i = 0; i < count; i++) {
        print_report(request, json_array_get(reports, i), i == 0, out);
        repeat_warnings(json_array_get(reports, i), count > 1);
    }
    if (count > 1)
        print_means(request, reports, out, diag);
    if (ferror(out) || (out == stdout ? fflush(out) : fclose(out)) != 0)
        return diag_errno(diag, "check where stdout leads", "cannot write the results");
    err = request_draws(request) ? publish(request, reports, arguments, diag) : 0;
    return !err && text ? output_save(request->cluster.output, text, size, diag) : err;
}

static int carry_out(struct request *request, struct diag *diag)
{
    if (request->list_policies) {
        g_autofree char *text = policies_describe();

        fputs(text, stdout);
        return 0;
    }
    if (cost_is_command(&request->cost))
        return cost_command(&request->cost, &request->machine, stdout, diag);
    if (request->cluster.shard_text)
        return shard_run(request, diag);
    if (request->cluster.slurm)
        return slurm_submit(request, stdout, diag);
    return request->cluster.merge ? merge(request, diag) : analyze_inputs(request, diag);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    struct request request;
    struct diag diag = { 0 };
    const int result = request_parse(&request, argv, &diag);
    int status = result < 0 ? EXIT_USAGE : EXIT_SUCCESS;

    diag_print(&diag);
    if (result == 0 && carry_out(&request, &diag) < 0)
        status = EXIT_FAILURE;
    diag_print(&diag);
    diag_clear(&diag);
    request_release(&request);
    return status;
}
