#include "analyze/output/text.h"

#include "analyze/output/report.h"
#include "analyze/output/text_idle.h"
#include "common/base/text.h"
#include "common/base/units.h"

enum {
    NR_MAPPINGS_SHOWN = 5,
    TITLE_CHARACTERS = 80
};

static struct formatted formatted(const char *format, ...) G_GNUC_PRINTF(1, 2);
static struct formatted formatted(const char *format, ...)
{
    struct formatted result;
    va_list args;

    va_start(args, format);
    vsnprintf(result.text, sizeof(result.text), format, args);
    va_end(args);
    return result;
}

static struct formatted known_as(struct formatted (*format)(uint64_t value), const json_t *json,
                                 const char *path)
{
    return json_is_integer(report_at(json, path)) ? format(report_count(json, path))
                                                  : formatted("unknown");
}

#define COUNT(json, path) known_as(format_count, json, path).text
#define SIZE(json, path) known_as(format_size, json, path).text
#define PERCENT(json, path) format_percent(report_number(json, path)).text

static void print_trace(const json_t *report, FILE *out)
{
    const json_t *trace = report_at(report, "trace");
    const char *command = report_text(trace, "command");
    const char *basis = report_text(trace, "footprint_basis");
    const double seconds = report_number(trace, "duration_s");
    g_autofree char *input = text_printable(report_text(report, "input"));

    fputs(input, out);
    if (*command) {
        const glong length = g_utf8_strlen(command, -1);
        g_autofree char *start = g_utf8_substring(command, 0, MIN(length, TITLE_CHARACTERS));

        fprintf(out, ": %s%s", start, length > TITLE_CHARACTERS ? "..." : "");
    }

    g_autofree char *source = text_printable(report_text(trace, "source"));

    fprintf(out, "\n  %s %s samples", COUNT(trace, "samples"), source);
    if (!isnan(seconds))
        fprintf(out, " in %s", format_time((uint64_t)MIN(seconds * NS_PER_S, 0x1p63)).text);
    fprintf(out, ", %s with a user address, %s lost%s\n", COUNT(trace, "usable_samples"),
            COUNT(trace, "lost"),
            json_is_true(report_at(trace, "truncated")) ? "; the file is not whole" : "");
    fprintf(out, "  Peak footprint %s (%s); %s pages of %s sampled\n",
            SIZE(trace, "footprint_bytes"), strcmp(basis, "residency") == 0 ? "measured" : basis,
            COUNT(trace, "pages"), SIZE(trace, "page_size"));
}

static void print_hotness(const json_t *report, FILE *out)
{
    const json_t *hotness = report_at(report, "hotness"), *set;
    g_autofree char *weight = text_printable(report_weight(report));
    size_t i;

    fprintf(out, "\nHotness, weighed by %s", weight);
    if (report_count(report, "trace.scored_samples") < report_count(report, "trace.usable_samples"))
        fprintf(out, " (%s samples are scored)", COUNT(report, "trace.scored_samples"));
    fprintf(out, "\n  Samples per sampled page: p50 %.6g, p90 %.6g, p99 %.6g, p99.9 %.6g\n",
            report_number(hotness, "percentiles.p50"), report_number(hotness, "percentiles.p90"),
            report_number(hotness, "percentiles.p99"), report_number(hotness, "percentiles.p99_9"));
    fprintf(out, "  Accesses to pages that were never sampled: about %s\n",
            PERCENT(hotness, "unseen_share"));
    fprintf(out, "  %8s  %12s  %12s  %s\n", "accesses", "memory", "lower bound", "pages pooled");
    json_array_foreach (report_at(hotness, "hot_sets"), i, set)
        fprintf(out, "  %7.0f%%  %12s  %12s  %12s\n", 100 * report_number(set, "share"),
                SIZE(set, "bytes"), SIZE(set, "bound_bytes"), COUNT(set, "pooled_pages"));
}

static void print_mappings(const json_t *mappings, FILE *out)
{
    if (json_array_size(mappings))
        fputs("\nHottest mappings\n", out);
    for (size_t i = 0; i < MIN(json_array_size(mappings), NR_MAPPINGS_SHOWN); i++) {
        const json_t *mapping = json_array_get(mappings, i);
        g_autofree char *name = text_printable(report_text(mapping, "name"));
        g_autofree char *program = text_printable(report_text(mapping, "program"));

        fprintf(out, "  %8s  %10s  %-14s  %s in %s, pid %.0f\n", PERCENT(mapping, "share"),
                SIZE(mapping, "bytes"), report_text(mapping, "start"), *name ? name : "anonymous",
                *program ? program : "?", report_number(mapping, "pid"));
    }
}

static void print_memory_stat(const json_t *stat, FILE *out)
{
    if (!json_is_object(stat))
        return;
    fputs("\nThe cgroup's memory.stat", out);
    if (report_count(stat, "other_processes"))
        fprintf(out, ", which counts %s other processes too", COUNT(stat, "other_processes"));
    fprintf(out, "\n  Anonymous: %s at first, %s at the peak, %s at last; files: %s at the peak\n",
            SIZE(stat, "anon_bytes.first"), SIZE(stat, "anon_bytes.peak"),
            SIZE(stat, "anon_bytes.last"), SIZE(stat, "file_bytes.peak"));
    fprintf(out, "  Pages reclaimed: %s; demoted: %s; promoted: %s; major faults: %s\n",
            COUNT(stat, "reclaimed_pages"), COUNT(stat, "demoted_pages"),
            COUNT(stat, "promoted_pages"), COUNT(stat, "major_faults"));
}

static struct formatted range_of(const json_t *interval)
{
    if (!json_is_array(interval))
        return formatted("%s", "");
    return formatted("(%.1f-%.1f)", 100 * report_number(interval, "0"),
                     100 * report_number(interval, "1"));
}

static void print_row(const json_t *row, int width, FILE *out)
{
    g_autofree char *label = text_printable(report_text(row, "label"));
    const uint64_t pooled = report_count(row, "findings.pooled_pages");
    g_autofree char *line = g_strdup_printf(
        "  %-*s  %9s  %7s %-13s  %9s  %9s  %8s %s", width, label, SIZE(row, "fast_bytes"),
        PERCENT(row, "fast_share"), range_of(report_at(row, "fast_share_ci")).text,
        COUNT(row, "promotions"), COUNT(row, "demotions"), PERCENT(row, "slowdown"),
        range_of(report_at(row, "slowdown_ci")).text);

    fputs(g_strchomp(line), out);
    if (pooled > 1)
        fprintf(out, "  pools %s pages", format_count(pooled).text);
    fputc('\n', out);
}

static void print_policies(const json_t *report, FILE *out)
{
    const json_t *rows = report_at(report, "policies"), *row;
    const char *basis = report_text(rows, "0.slowdown_basis");
    size_t i, width = strlen("policy");

    json_array_foreach (rows, i, row)
        width = MAX(width, strlen(report_text(row, "label")));
    if (json_is_integer(report_at(rows, "0.window_ns")))
        fprintf(out, "\nSimulated, in windows of %s",
                known_as(format_time, rows, "0.window_ns").text);
    else
        fprintf(out, "\nSimulated, in windows of %s samples", COUNT(rows, "0.window_samples"));
    fprintf(out, "\n  %-*s  %9s  %-21s  %9s  %9s  %s\n", (int)width, "policy", "fast tier",
            "fast share (95% CI)", "promoted", "demoted", "slowdown (range)");
    json_array_foreach (rows, i, row)
        print_row(row, (int)width, out);
    if (*basis)
        fprintf(out, "  Slowdown is modelled, for %g ns against %g ns;\n  %s.\n",
                report_number(report, "machine.slow_latency_ns"),
                report_number(report, "machine.fast_latency_ns"), basis);
    else
        fputs("  Slowdown is unknown: these samples do not tell what an access costs.\n", out);
}

void text_print(const json_t *report, FILE *out)
{
    const bool has_samples = report_count(report, "trace.usable_samples");

    print_trace(report, out);
    if (has_samples)
        print_hotness(report, out);
    print_mappings(report_at(report, "hotness.mappings"), out);
    text_print_idle(report_at(report, "idle"), out);
    print_memory_stat(report_at(report, "memory_stat"), out);
    if (has_samples)
        print_policies(report, out);
}
