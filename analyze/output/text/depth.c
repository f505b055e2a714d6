#include "analyze/output/text/depth.h"

#include "analyze/output/view.h"

enum {
    NR_ROWS_SHOWN = 5,
    NR_SIZES_SHOWN = 6,
    POINTS_PER_DOUBLING = 12
};

static void print_histogram(const char *title, const json_t *histogram, formatter format, FILE *out)
{
    static const char *const paths[] = { "percentiles.p50", "percentiles.p90", "percentiles.p99",
                                         "percentiles.p99_9", "max" };

    fprintf(out, "  %-20s", title);
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        fprintf(out, "  %9s", known_as(format, histogram, paths[i]).text);
    fputc('\n', out);
}

static void print_histograms(const json_t *histograms, formatter time, FILE *out)
{
    fprintf(out, "\nDistributions, to %s\n  %20s  %9s  %9s  %9s  %9s  %9s\n",
            PERCENT(histograms, "reuse_time.relative_error"), "", "p50", "p90", "p99", "p99.9",
            "max");
    print_histogram("samples per page", report_at(histograms, "samples_per_page"), format_count,
                    out);
    print_histogram("latency in cycles", report_at(histograms, "latency_cycles"), format_count,
                    out);
    print_histogram(time == format_time ? "reuse time" : "reuse, in samples",
                    report_at(histograms, "reuse_time"), time, out);
    fputs("  Reuse is between samples of a page; its accesses come closer together.\n", out);
}

static void print_churn(const json_t *json, FILE *out)
{
    const struct formatted range = format_range(json, "churn", "-");

    fprintf(out, "%s%s%s\n", PERCENT(json, "churn"), *range.text ? " " : "", range.text);
}

static void print_working_set(const json_t *set, formatter time, FILE *out)
{
    const json_t *slice;
    size_t i;

    fprintf(out, "\nWorking set, in slices of %s%s\n  %9s  %10s  %10s  %10s  %14s  %s\n",
            known_as(time, set, "slice_length").text, time == format_time ? "" : " samples", "from",
            "resident", "touched", "sampled", "used, at least", "hot-set churn (95% CI)");
    json_array_foreach (report_at(set, "slices"), i, slice) {
        const bool is_thin = json_is_true(report_at(slice, "thin"));

        fprintf(out, "  %9s  %10s  %10s  %10s  %14s  ", known_as(time, slice, "start_time").text,
                SIZE(slice, "resident_bytes"), SIZE(slice, "touched_bytes"),
                SIZE(slice, "sampled_bytes"),
                is_thin ? "too thin" : SIZE(slice, "estimated_bytes"));
        print_churn(slice, out);
    }
    fputs("  Churn from one slice to the next, over the run: ", out);
    print_churn(set, out);
}

static void print_huge_pages(const json_t *huge, FILE *out)
{
    if (!json_is_object(huge))
        return;
    fprintf(out,
            "\nHot fraction inside 2 MiB pages: %s\n"
            "  %s of %s have samples enough to judge, and take %s of the weight\n",
            PERCENT(huge, "hot_fraction"), COUNT(huge, "judged"), COUNT(huge, "sampled"),
            PERCENT(huge, "judged_share"));
}

static void print_usages(const char *title, const json_t *rows, FILE *out)
{
    if (!json_array_size(rows))
        return;
    fprintf(out, "\n%s\n  %8s  %11s  %13s  %15s\n", title, "share", "samples", "peak resident",
            "weight per byte");
    for (size_t i = 0; i < MIN(json_array_size(rows), NR_ROWS_SHOWN); i++) {
        const json_t *row = json_array_get(rows, i);
        const double density = report_number(row, "weight_per_byte");
        const char *name = report_text(row, "name");
        const char *program = report_text(row, "program");

        fprintf(out, "  %8s  %11s  %13s  ", PERCENT(row, "share"), COUNT(row, "samples"),
                SIZE(row, "peak_resident_bytes"));
        if (isnan(density))
            fprintf(out, "%15s  ", "unknown");
        else
            fprintf(out, "%15s  ", format_ratio(density).text);
        if (report_at(row, "start"))
            fprintf(out, "%s %s in ", report_text(row, "start"), *name ? name : "anonymous");
        fprintf(out, "%s, pid %.0f\n", *program ? program : "?", report_number(row, "pid"));
    }
}

static void print_lru_curve(const json_t *curve, FILE *out)
{
    const json_t *points = report_at(curve, "points");

    if (!json_array_size(points))
        return;

    const size_t last = json_array_size(points) - 1;
    const size_t step = CLAMP(last / NR_SIZES_SHOWN, 1, POINTS_PER_DOUBLING);
    const size_t first = last - MIN(last / step, NR_SIZES_SHOWN - 1) * step;

    fprintf(out, "\nLRU: %s\n  %-10s", report_text(curve, "basis"), "size");
    for (size_t i = first; i <= last; i += step)
        fprintf(out, "  %10s", SIZE(json_array_get(points, i), "bytes"));
    fputs("\n  miss ratio", out);
    for (size_t i = first; i <= last; i += step)
        fprintf(out, "  %10s", PERCENT(json_array_get(points, i), "miss_ratio"));
    fputc('\n', out);
    if (json_is_true(report_at(curve, "thin")))
        fprintf(out, "  %s are first sights: this describes the samples, not the program.\n",
                PERCENT(curve, "first_sight_ratio"));
}

void text_print_depth(const json_t *report, FILE *out)
{
    const json_t *hotness = report_at(report, "hotness");
    const formatter time =
        strcmp(report_text(hotness, "time_unit"), "ns") == 0 ? format_time : format_count;

    if (!report_count(hotness, "histograms.samples_per_page.count"))
        return;
    print_histograms(report_at(hotness, "histograms"), time, out);
    print_working_set(report_at(hotness, "working_set"), time, out);
    print_huge_pages(report_at(hotness, "huge_pages"), out);
    print_usages("By process", report_at(hotness, "breakdown.processes"), out);
    print_usages("By mapping", report_at(hotness, "breakdown.mappings"), out);
    print_lru_curve(report_at(hotness, "lru_curve"), out);
}
