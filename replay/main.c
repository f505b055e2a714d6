/* replay/main.c - pact-replay: what it prints, and the status that it exits with. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "common/base/options.h"
#include "common/target/tracker.h"
#include "replay/launch.h"
#include "replay/preflight.h"
#include "replay/report.h"
#include "replay/session.h"
#include "replay/stats.h"

static void print_report(const struct result *result, struct diag *diag)
{
    g_autofree char *text = report_text(result);

    report_warn(result, diag);
    diag_print(diag);
    fputs(text, stderr);
}

static int conclude(const struct result *result, struct output *stats, struct diag *diag)
{
    const char *path = result->options->stats;

    print_report(result, diag);

    const int err = path ? stats_save(stats, path, result, diag) : 0;

    if (err || !result->is_trace_cut)
        return err;
    return diag_set(diag, -EIO, "follow pact-record's hint above",
                    "--record: the trace is not whole");
}

static int replay(const struct replay_options *options, const struct schedule *schedule,
                  struct workload *workload, struct diag *diag)
{
    const struct launch_request request = { options->fast_nodes, options->slow_nodes,
                                            options->dry_run, .is_running = options->pid != 0 };
    struct launch launch = { 0 };
    const struct replay_plan plan = { options, schedule, &launch.tiers };
    struct output stats = { 0 };
    struct result result = { 0 };
    int err = preflight_schedule(schedule, options, diag);

    if (!err)
        err = launch_plan(&launch, &request, schedule->page_size, diag);
    if (!err && !options->dry_run)
        err = preflight_system("", schedule, options, &launch.tiers, diag);
    if (!err && options->stats)
        err = stats_prepare(&stats, options->stats, diag);
    if (!err && options->command && schedule_has_sites(schedule))
        err = tracker_open(&launch.tracker, diag);
    if (!err && options->command)
        err = workload_prepare(workload, options->command, launch_apply, &launch, diag);
    workload->tracker = launch.tracker;
    if (!err)
        err = session_replay(&plan, options->command ? workload : NULL, &result, diag_print, diag);
    if (!err)
        err = conclude(&result, &stats, diag);
    /* Ctrl-C is the ordinary way to end the replay of a running process. */
    if (options->pid)
        workload->status = result.signal && result.signal != SIGINT ? 128 + result.signal : 0;
    result_release(&result);
    output_close(&stats);
    launch_release(&launch);
    return err;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    struct replay_options options;
    struct workload workload = { .status = EXIT_OWN_FAILURE };
    struct schedule schedule;
    struct diag diag = { 0 };
    int err = replay_options_parse(&options, argv, &diag);

    schedule_init(&schedule);
    if (!err)
        err = schedule_load(&schedule, options.schedule, &diag);
    if (!err)
        err = replay(&options, &schedule, &workload, &diag);
    diag_print(&diag);

    const int status = workload_finish(&workload);

    schedule_release(&schedule);
    replay_options_release(&options);
    diag_clear(&diag);
    if (err == OPTIONS_ANSWERED)
        return 0;
    return err && !workload.failed_to_start ? EXIT_OWN_FAILURE : status;
}
