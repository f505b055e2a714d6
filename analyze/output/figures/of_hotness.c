/* analyze/output/figures/of_hotness.c - the figures of how samples are distributed. */
#include "analyze/output/figures/kinds.h"
#include "analyze/output/view.h"

enum {
    OUTLIER_FACTOR = 4
};

extern const char hotness_gp[], hotness_cdf_gp[], latency_gp[];

static const char *fill_hotness(struct figure *figure, const json_t *report)
{
    const json_t *hotness = report_at(report, "hotness"), *it;
    const bool has_held_out = !isnan(report_number(hotness, "curve.0.held_out"));
    size_t i;

    if (isnan(report_number(hotness, "curve.0.bound")))
        return NO_SAMPLES;

    json_t *names = json_array();

    figure_start_block(figure, "The curve", "memory_share held_out bound");
    json_array_foreach (report_at(hotness, "curve"), i, it)
        FIGURE_ROW(figure, report_number(it, "memory_share"), report_number(it, "held_out"),
                   report_number(it, "bound"));
    figure_start_block(figure, "Hot sets", "bytes share");
    json_array_foreach (report_at(hotness, "hot_sets"), i, it) {
        FIGURE_ROW(figure, report_number(it, "bytes"), report_number(it, "share"));
        json_array_append_new(names, json_sprintf("%.0f%% in %s", 100 * report_number(it, "share"),
                                                  SIZE(it, "bytes")));
    }
    figure_set_array(figure, "names", names);
    figure_set_number(figure, "has_held_out", has_held_out);
    figure_set_number(figure, "memory_bytes", report_number(hotness, "memory_bytes"));
    figure_set_size_unit(figure, report_number(hotness, "memory_bytes"));
    figure_set_text(figure, "weight", weight_of(report));
    g_string_printf(figure->caption,
                    "The share of sampled %s that the hottest pages serve. The bound is scored on "
                    "the samples that chose the pages%s.",
                    weight_of(report),
                    has_held_out ? ", and errs high; held-out samples err low"
                                 : ", and errs high; there are too few to hold any out");
    return NULL;
}

const struct figure_kind hotness_figure = {
    "hotness", "Accesses against memory", hotness_gp, NULL, fill_hotness, false,
};

static void add_histogram(struct figure *figure, const char *title, const json_t *histogram)
{
    const json_t *bucket;
    double so_far = 0;
    size_t i;

    figure_start_block(figure, title, "lowest highest count cumulative_share");
    json_array_foreach (report_at(histogram, "buckets"), i, bucket) {
        so_far += report_number(bucket, "2");
        FIGURE_ROW(figure, report_number(bucket, "0"), report_number(bucket, "1"),
                   report_number(bucket, "2"), so_far / report_number(histogram, "count"));
    }
}

static const char *fill_hotness_cdf(struct figure *figure, const json_t *report)
{
    static const struct {
        const char *key;
        double rank;
    } marks[] = { { "p50", 0.5 }, { "p90", 0.9 }, { "p99", 0.99 }, { "p99_9", 0.999 } };
    const json_t *histogram = report_at(report, "hotness.histograms.samples_per_page");

    if (!report_count(histogram, "count"))
        return "no sample has a user address";

    json_t *names = json_array();

    add_histogram(figure, "Sampled pages, by their samples", histogram);
    figure_start_block(figure, "Percentiles", "samples rank");
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        const double value = report_number(report_at(report, "hotness.percentiles"), marks[i].key);

        FIGURE_ROW(figure, value, marks[i].rank);
        json_array_append_new(
            names, json_sprintf("p%g = %s", 100 * marks[i].rank, format_percentile(value).text));
    }
    figure_set_array(figure, "names", names);
    figure_set_number(figure, "largest", report_number(histogram, "max"));
    figure_set_text(figure, "page_size", SIZE(report, "trace.page_size"));
    g_string_printf(figure->caption,
                    "The %s sampled pages, by their samples. Pages without a sample are left out; "
                    "they take about %s of the accesses.",
                    COUNT(report, "trace.pages"), PERCENT(report, "hotness.unseen_share"));
    return NULL;
}

const struct figure_kind hotness_cdf_figure = {
    "hotness-cdf", "Samples per page", hotness_cdf_gp, NULL, fill_hotness_cdf, false,
};

static const char *fill_latency(struct figure *figure, const json_t *report)
{
    const json_t *sources = report_at(report, "hotness.latency_by_source"), *source;
    double least = NAN, largest = NAN, end = NAN;
    size_t i;

    if (!json_array_size(sources))
        return "no sample has a latency, which takes PEBS or IBS";

    json_t *names = json_array(), *styles = json_array();

    json_array_foreach (sources, i, source) {
        add_histogram(figure, report_text(source, "source"), report_at(source, "histogram"));
        least = fmin(least, report_number(source, "histogram.min"));
        largest = fmax(largest, report_number(source, "histogram.max"));
        end = fmax(end, OUTLIER_FACTOR * report_number(source, "histogram.percentiles.p99_9"));
        json_array_append_new(names, json_sprintf("%s (n = %s)", report_text(source, "source"),
                                                  COUNT(source, "histogram.count")));
        json_array_append_new(styles, json_real(report_number(source, "index")));
    }
    figure_set_array(figure, "names", names);
    figure_set_array(figure, "styles", styles);
    figure_set_number(figure, "least", least);
    figure_set_number(figure, "largest", MIN(largest, end));
    g_string_assign(figure->caption,
                    "Measured latency of the n samples that each source served. Every sample "
                    "counts once, and accesses below the event's threshold are not sampled.");
    if (largest > end)
        g_string_append_printf(figure->caption,
                               " The axis may leave out outliers, at most one in a thousand, of "
                               "up to %s cycles.",
                               format_percentile(largest).text);
    return NULL;
}

const struct figure_kind latency_figure = {
    "latency", "Latency by data source", latency_gp, NULL, fill_latency, false,
};
