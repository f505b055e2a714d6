/* replay/main.c - pact-replay's command line and closing words. */
#include <errno.h>
#include <stdio.h>

#include "common/base/options.h"
#include "replay/launch.h"
#include "replay/report.h"
#include "replay/session.h"
#include "replay/stats.h"

#define FIELD(name) offsetof(struct replay_options, name)
#define EXAMPLE "for example: pact-replay plan -- ./bench"

struct replay_options {
    const char *schedule;
    char *fast_nodes, *slow_nodes;
    bool dry_run;
    const char *stats;
    const char *pace_name;
    enum pace pace;
    char *const *command;
};

/* clang-format off */
static const struct option_spec option_table[] = {
    { "fast-node", "N[,N...]", OPTION_LIST, FIELD(fast_nodes),
      .help = "the fast tier, filled in this order (the first CPUs' own memory)" },
    { "slow-node", "N[,N...]", OPTION_LIST, FIELD(slow_nodes),
      .help = "the slow tier (the nearest slower memory, CPU-less if possible)" },
    { "dry-run", NULL, OPTION_FLAG, FIELD(dry_run),
      .help = "run the command and report what would move; works on one node" },
    { "stats", "FILE", OPTION_TEXT, FIELD(stats), .help = "write the report as JSON too" },
    { "pace", "CLOCK", OPTION_TEXT, FIELD(pace_name),
      .help = "time steps by the workload's cpu time, or by wall time (cpu)" },
    { 0 },
};
/* clang-format on */

static const struct program_spec program = {
    .name = "pact-replay",
    .synopsis = "SCHEDULE [OPTION...] -- COMMAND [ARGUMENT...]",
    .summary = "Run a command, and move its pages between NUMA nodes as a schedule says.",
    .examples = "  pact-replay plan -- ./bench\n"
                "  pact-replay plan --dry-run -- ./bench\n"
                "  pact-replay plan --fast-node 0 --slow-node 2 --stats run.json -- ./bench\n",
    .options = option_table,
};

static int read_options(char **argv, struct replay_options *options, struct diag *diag)
{
    struct operands operands;
    const int result = options_parse(&program, argv, options, &operands, diag);
    g_autofree char **before = operands.before;

    options->schedule = before[0];
    options->command = operands.after;
    if (result)
        return result;
    if (!options->schedule)
        return diag_set(diag, -EINVAL, EXAMPLE, "no schedule to replay");
    if (before[1])
        return diag_set(diag, -EINVAL, "give one schedule, and put -- before the command",
                        "'%s' follows the schedule", before[1]);
    if (!options->command || !options->command[0])
        return diag_set(diag, -EINVAL, EXAMPLE, "no command to run");
    if (options->stats && output_is_same_file(options->stats, options->schedule))
        return diag_set(diag, -EINVAL, "choose another name",
                        "--stats would overwrite the schedule");
    while (options->pace < NR_PACES && strcmp(options->pace_name, pace_names[options->pace]) != 0)
        options->pace++;
    if (options->pace == NR_PACES)
        return diag_set(diag, -EINVAL, "give cpu or wall", "--pace: unknown clock '%s'",
                        options->pace_name);
    return 0;
}

static void print_report(const struct result *result, struct diag *diag)
{
    g_autofree char *text = report_text(result);

    report_warn(result, diag);
    diag_print(diag);
    fputs(text, stderr);
}

static int replay(const struct replay_options *options, const struct schedule *schedule,
                  struct workload *workload, struct diag *diag)
{
    const struct launch_request request = { options->fast_nodes, options->slow_nodes,
                                            options->dry_run };
    struct launch launch = { 0 };
    const struct replay_plan plan = { schedule, &launch.tiers, options->pace, options->dry_run };
    struct output stats = { 0 };
    struct result result = { 0 };
    int err = session_check(schedule, diag);

    if (!err)
        err = launch_plan(&launch, &request, schedule->page_size, diag);
    if (!err && options->stats)
        err = stats_prepare(&stats, options->stats, diag);
    if (!err)
        err = workload_prepare(workload, options->command, launch_apply, &launch, diag);
    if (!err)
        err = session_replay(&plan, workload, &result, diag_print, diag);
    if (!err)
        print_report(&result, diag);
    if (!err && options->stats)
        err = stats_save(&stats, options->stats, &result, options->command, diag);
    g_free(result.matches);
    output_close(&stats);
    launch_release(&launch);
    return err;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    struct replay_options options = { .pace_name = pace_names[PACE_CPU] };
    struct workload workload = { .status = EXIT_OWN_FAILURE };
    struct schedule schedule;
    struct diag diag = { 0 };
    int err = read_options(argv, &options, &diag);

    schedule_init(&schedule);
    if (!err)
        err = schedule_load(&schedule, options.schedule, &diag);
    if (!err)
        err = replay(&options, &schedule, &workload, &diag);
    diag_print(&diag);

    const int status = workload_finish(&workload);

    schedule_release(&schedule);
    g_free(options.fast_nodes);
    g_free(options.slow_nodes);
    diag_clear(&diag);
    if (err == OPTIONS_ANSWERED)
        return 0;
    return err && !workload.failed_to_start ? EXIT_OWN_FAILURE : status;
}
