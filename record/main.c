/* record/main.c - pact-record's command line and closing words. */
#include <errno.h>
#include <stdio.h>

#include "common/base/options.h"
#include "common/base/text.h"
#include "common/base/units.h"
#include "common/numa/id_list.h"
#include "record/check.h"
#include "record/convert.h"
#include "record/session.h"

#define FIELD(name) offsetof(struct record_options, name)
#define A_YEAR (NS_PER_S * 3600 * 24 * 365)

enum {
    FEW_SAMPLES = 1000
};

/* clang-format off */
static const struct option_spec option_table[] = {
    { "output", "FILE", OPTION_TEXT, FIELD(output),
      .help = "the trace (trace.zst); an earlier one is kept as FILE.old", .letter = 'o' },
    { "source", "NAME", OPTION_TEXT, FIELD(source), .help = "auto, pebs, ibs or timer (auto)" },
    { "check", NULL, OPTION_FLAG, FIELD(check),
      .help = "print what this machine can record, and how to fix what it cannot" },
    { "event", "NAME", OPTION_LIST, FIELD(request.events),
      .help = "sample these instead: libpfm4 names, rHEX or PMU/FIELD=VALUE/" },
    { "min-latency", "CYCLES", OPTION_COUNT, FIELD(request.min_latency),
      .help = "sample loads slower than this instead of misses", .min = 3, .max = UINT16_MAX },
    { "period", "N", OPTION_COUNT, FIELD(request.period),
      .help = "events between samples; nanoseconds for the timer", .min = 1, .max = UINT32_MAX },
    { "frequency", "HZ", OPTION_COUNT, FIELD(request.frequency),
      .help = "samples per second of CPU time (the timer: about 1000)", .min = 1, .max = 100000 },
    { "store-period", "N", OPTION_COUNT, FIELD(request.store_period),
      .help = "stores between PEBS samples (2000003)", .min = 1, .max = UINT32_MAX },
    { "no-stores", NULL, OPTION_FLAG, FIELD(request.no_stores), .help = "sample only loads" },
    { "no-counters", NULL, OPTION_FLAG, FIELD(no_counters),
      .help = "do not count cycles, misses and stalls" },
    { "snapshot-interval", "T", OPTION_TIME, FIELD(snapshot_interval),
      .help = "between snapshots of memory.stat (1s)", .min = NS_PER_MS, .max = A_YEAR },
    { "duration", "T", OPTION_TIME, FIELD(duration),
      .help = "stop recording after this long; the workload runs on", .min = NS_PER_MS, .max = A_YEAR },
    { "cpu", "N", OPTION_COUNT, FIELD(cpu),
      .help = "pin the recorder, not the workload, to this CPU", .max = ID_LIMIT - 1 },
    { "name", "LABEL", OPTION_TEXT, FIELD(name), .help = "what reports call the workload" },
    { "from", "FILE", OPTION_TEXT, FIELD(from),
      .help = "convert a perf.data, perf script text, lackey log, CSV file or trace" },
    { "anonymize", NULL, OPTION_FLAG, FIELD(anonymize),
      .help = "leave out the host, the command and all paths" },
    { 0 },
};
/* clang-format on */

static const struct program_spec program = {
    .name = "pact-record",
    .synopsis = "[OPTION...] -- COMMAND [ARGUMENT...] | --from FILE",
    .summary = "Record which memory a command uses, with all its threads and children.",
    .examples = "  pact-record -- ./bench\n"
                "  pact-record --check\n"
                "  pact-record -o sort.zst --frequency 4000 -- sort big.txt -o /dev/null\n"
                "  pact-record --from perf.data --anonymize -o public.zst\n",
    .options = option_table,
    .options_first = true,
};

static int check_conversion(const struct record_options *options, struct diag *diag)
{
    if (options->command || options->request.period || options->request.frequency ||
        options->duration || options->cpu != UINT64_MAX || strcmp(options->source, "auto") != 0 ||
        options->snapshot_interval != NS_PER_S)
        return diag_set(diag, -EINVAL, "with --from, give only -o, --name and --anonymize",
                        "--from converts a file as it is, and records nothing");
    return 0;
}

static int read_options(char **argv, struct record_options *options, struct diag *diag)
{
    struct operands operands;
    const int result = options_parse(&program, argv, options, &operands, diag);

    g_free(operands.before);
    options->command = operands.after;
    if (result)
        return result;
    if (options->check)
        return options->command && options->command[0]
                   ? diag_set(diag, -EINVAL, "run it alone: pact-record --check",
                              "--check takes no command")
                   : 0;
    if (options->from)
        return check_conversion(options, diag);
    if (!options->command || !options->command[0])
        return diag_set(diag, -EINVAL, "for example: pact-record -- ./bench",
                        "no command to record");
    if (options->request.period && options->request.frequency)
        return diag_set(diag, -EINVAL, "give only one", "--period and --frequency conflict");
    return 0;
}

static void warn_about(const struct record_totals *totals, struct diag *diag)
{
    if (totals->lost || totals->lost_touches || totals->lost_observations)
        diag_warn(diag,
                  "the kernel dropped %s samples, %s first touches and %s mapping events; give "
                  "the recorder a free CPU with --cpu, or sample less often",
                  format_count(totals->lost).text, format_count(totals->lost_touches).text,
                  format_count(totals->lost_observations).text);
    if (totals->scored_samples < FEW_SAMPLES)
        diag_warn(diag, "few samples: run longer, or raise --frequency (4000 suits short runs)");
}

static void print_closing_line(const struct record_totals *totals, const char *path)
{
    g_autofree char *as_operand = g_strconcat(path[0] == '-' ? "./" : "", path, NULL);
    g_autofree char *next = text_command((char *[]){ "pact-analyze", as_operand, NULL });
    g_autofree char *reason = text_printable(totals->source_reason);

    if (*reason)
        fprintf(stderr, "pact-record: source: %s\n", reason);
    fprintf(stderr, "pact-record: %s %s samples (%s with an address), %s lost, %s%s%s. Next: %s\n",
            format_count(totals->samples).text, totals->source,
            format_count(totals->usable_samples).text, format_count(totals->lost).text,
            format_size(totals->bytes).text, totals->duration_ns ? " in " : "",
            totals->duration_ns ? format_time(totals->duration_ns).text : "", next);
}

static int convert(const struct record_options *options, struct diag *diag)
{
    struct record_totals totals = { 0 };
    const int err = convert_input(options, &totals, diag);

    diag_print(diag);
    if (!err)
        print_closing_line(&totals, options->output);
    diag_clear(diag);
    return err ? EXIT_OWN_FAILURE : 0;
}

static int print_check(void)
{
    g_autoptr(GString) report = g_string_new(NULL);
    const bool can_record = check_machine("", report);

    fputs(report->str, stdout);
    return can_record ? 0 : EXIT_OWN_FAILURE;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    struct record_options options = {
        .output = "trace.zst",
        .source = "auto",
        .snapshot_interval = NS_PER_S,
        .cpu = UINT64_MAX,
        .root = "",
    };
    struct workload workload = { .status = EXIT_OWN_FAILURE };
    struct record_totals totals = { 0 };
    struct diag diag = { 0 };
    int err = read_options(argv, &options, &diag);

    if (err == OPTIONS_ANSWERED)
        return 0;
    if (!err && options.check)
        return print_check();
    if (!err && options.from)
        return convert(&options, &diag);
    if (!err)
        err = workload_prepare(&workload, options.command, NULL, NULL, &diag);
    if (!err)
        err = session_record(&options, &workload, &totals, diag_print, &diag);
    if (!err)
        warn_about(&totals, &diag);
    diag_print(&diag);
    if (!err)
        print_closing_line(&totals, options.output);
    if (totals.bytes && !workload.first_exited && workload.state == WORKLOAD_RUNNING)
        fputs("pact-record: recording has ended; waiting for the workload (Ctrl-C stops it)\n",
              stderr);

    const int status = workload_finish(&workload);

    g_free(options.request.events);
    diag_clear(&diag);
    return err && !workload.failed_to_start ? EXIT_OWN_FAILURE : status;
}
