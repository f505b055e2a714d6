#include "analyze/output/text.h"

#include "analyze/output/depth_text.h"
#include "analyze/output/objects_print.h"
#include "analyze/output/shown.h"
#include "analyze/output/sketch.h"
#include "analyze/output/text_idle.h"
#include "analyze/output/text_replay.h"
#include "analyze/output/text_rows.h"
#include "common/base/text.h"
#include "common/base/units.h"

enum {
    NR_MAPPINGS_SHOWN = 5,
    TITLE_CHARACTERS = 80
};

static void print_trace(const json_t *report, FILE *out)
{
    const json_t *trace = report_at(report, "trace");
    const char *command = report_text(trace, "command");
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
    if (report_start_ns(report))
        fprintf(out, " from %s on", format_time(report_start_ns(report)).text);
    fprintf(out, ", %s with a user address, %s lost%s\n", COUNT(trace, "usable_samples"),
            COUNT(trace, "lost"),
            json_is_true(report_at(trace, "truncated")) ? "; the file is not whole" : "");
    fprintf(out, "  Peak footprint %s (%s); %s pages of %s sampled\n",
            SIZE(trace, "footprint_bytes"), footprint_basis_of(report), COUNT(trace, "pages"),
            SIZE(trace, "page_size"));
}

static void print_hotness(const json_t *report, FILE *out)
{
    const json_t *hotness = report_at(report, "hotness"), *set;
    g_autofree char *weight = text_printable(report_weight(report));
    size_t i;

    fprintf(out, "\nHotness, weighed by %s", weight);
    if (report_count(report, "trace.scored_samples") < report_count(report, "trace.usable_samples"))
        fprintf(out, " (%s samples are scored)", COUNT(report, "trace.scored_samples"));
    fprintf(out, "\n  Samples per sampled page: p50 %s, p90 %s, p99 %s, p99.9 %s\n",
            PERCENTILE(hotness, "percentiles.p50"), PERCENTILE(hotness, "percentiles.p90"),
            PERCENTILE(hotness, "percentiles.p99"), PERCENTILE(hotness, "percentiles.p99_9"));
    fprintf(out, "  Accesses to pages that were never sampled: about %s\n",
            PERCENT(hotness, "unseen_share"));
    fprintf(out, "  %8s  %12s  %12s  %s\n", "accesses", "memory", "lower bound", "pages pooled");
    json_array_foreach (report_at(hotness, "hot_sets"), i, set)
        fprintf(out, "  %7.0f%%  %12s  %12s  %12s\n", 100 * report_number(set, "share"),
                SIZE(set, "bytes"), SIZE(set, "bound_bytes"), COUNT(set, "pooled_pages"));
    if (report_number(hotness, "memory_bytes") >
        1.1 * report_number(report, "trace.footprint_bytes"))
        fprintf(out,
                "  These are of all %s of pages that were ever resident, not all at one time.\n",
                SIZE(hotness, "memory_bytes"));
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

void text_print(const json_t *report, const struct request *request, FILE *out)
{
    const bool has_samples = report_count(report, "trace.usable_samples");

    print_trace(report, out);
    text_print_replay(report_at(report, "replay"), out);
    if (has_samples)
        print_hotness(report, out);
    if (request->sketch)
        sketch_print(report, out);
    print_mappings(report_at(report, "hotness.mappings"), out);
    objects_print_text(report_at(report, "objects"), out);
    if (request->depth)
        depth_text_print(report, out);
    text_print_idle(report_at(report, "idle"), out);
    print_memory_stat(report_at(report, "memory_stat"), out);
    if (has_samples)
        text_print_policies(report, out);
}
