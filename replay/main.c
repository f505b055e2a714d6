/* replay/main.c - pact-replay: what it prints, and the status that it exits with. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/options.h"
#include "replay/launch.h"
#include "replay/measure/compare.h"
#include "replay/measure/machine.h"
#include "replay/preflight.h"
#include "replay/report/stats.h"
#include "replay/report/summary.h"
#include "replay/session.h"

static void print_report(const struct result *result, struct diag *diag)
{
    g_autofree char *text = summary_text(result);

    summary_warn(result, diag);
    diag_print(diag);
    fputs(text, stderr);
}

static int conclude(const struct result *result, struct output *stats, struct diag *diag)
{
    const char *path = result->options->stats;

    print_report(result, diag);

    const int err = path ? stats_save(stats, path, stats_of_result(result), diag) : 0;

    if (err || !result->is_trace_cut)
        return err;
    return diag_set(diag, -EIO, "follow pact-record's hint above",
                    "--record: the trace is not whole");
}

static int replay_once(const struct replay_plan *plan, struct launch *launch,
                       struct workload *workload, struct output *stats, struct diag *diag)
{
    char *const *command = plan->options->command;
    struct result result = { 0 };
    int err = command ? launch_prepare(launch, workload, command, plan->schedule, diag) : 0;

    if (!err)
        err = session_replay(plan, command ? workload : NULL, &result, diag_print, diag);
    if (!err)
        err = conclude(&result, stats, diag);
    /* Ctrl-C is the ordinary way to end the replay of a running process. */
    if (!command)
        workload->status = result.signal && result.signal != SIGINT ? 128 + result.signal : 0;
    result_release(&result);
    return err;
}

static void tell_run(uint32_t round, enum arm arm, struct diag *diag)
{
    diag_print(diag);
    if (!isatty(STDERR_FILENO))
        return;
    if (round)
        fprintf(stderr, "pact-replay: round %u, %s\n", round, arm_names[arm]);
    else
        fputs("pact-replay: warming up\n", stderr);
}

/* Returns the status to exit with. */
static int compare(const struct replay_plan *plan, const struct launch *launch,
                   struct output *stats, struct diag *diag)
{
    const char *path = plan->options->stats;
    g_autofree struct comparison *comparison = g_new0(struct comparison, 1);

    comparison->options = plan->options;
    comparison->schedule = plan->schedule;
    comparison->warn = diag_print;
    if (compare_run(comparison, launch, tell_run, diag) < 0)
        return comparison->status ? comparison->status : EXIT_OWN_FAILURE;

    g_autofree char *text = compare_text(comparison);

    fputs(text, stderr);
    return path && stats_save(stats, path, compare_json(comparison), diag) < 0 ? EXIT_OWN_FAILURE
                                                                               : 0;
}

static int measure(const struct replay_options *options, struct diag *diag)
{
    const struct launch_request request = { options->fast_nodes, options->slow_nodes,
                                            .dry_run = false };
    g_autoptr(GString) text = g_string_new(NULL);
    struct launch launch = { 0 };
    int err = preflight_streams("measure-machine", options->machine, false, diag);

    if (!err)
        err = launch_plan(&launch, &request, 0, diag);
    if (!err)
        err = machine_measure(&launch, options->machine, text, diag);
    if (!err)
        err = output_print(text->str, text->len, diag);
    else if (err == -ENODEV)
        g_strlcpy(diag->remedy, "run it on the machine that has the two tiers",
                  sizeof(diag->remedy));
    launch_release(&launch);
    return err ? EXIT_OWN_FAILURE : 0;
}

static int replay(const struct replay_options *options, const struct schedule *schedule,
                  struct workload *workload, struct diag *diag)
{
    const struct launch_request request = { options->fast_nodes, options->slow_nodes,
                                            options->dry_run, .is_running = options->pid != 0 };
    struct launch launch = { 0 };
    const struct replay_plan plan = { options, schedule, &launch.tiers };
    struct output stats = { 0 };
    int err = preflight_files(options, diag);

    if (!err)
        err = preflight_schedule(schedule, options, diag);
    if (!err)
        err = launch_plan(&launch, &request, schedule->page_size, diag);
    if (!err && !options->dry_run)
        err = preflight_system("", schedule, options, &launch.tiers, diag);
    if (!err && options->stats)
        err = stats_prepare(&stats, options->stats, diag);
    if (!err && options->compare)
        workload->status = compare(&plan, &launch, &stats, diag);
    else if (!err)
        err = replay_once(&plan, &launch, workload, &stats, diag);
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

    output_survive(SIGPIPE);
    output_survive(SIGXFSZ);
    schedule_init(&schedule);
    if (!err && options.machine)
        workload.status = measure(&options, &diag);
    else if (!err && (err = schedule_load(&schedule, options.schedule, &diag)) == 0)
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
