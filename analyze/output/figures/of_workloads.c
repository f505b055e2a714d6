/* analyze/output/figures/of_workloads.c - the policies side by side, over all inputs. */
#include "analyze/output/figures/kinds.h"
#include "analyze/output/figures/series.h"
#include "analyze/output/view.h"

enum {
    MOST_WORKLOADS = 23,
    NAME_CHARACTERS = 16
};

extern const char hatching_gp[], bars_gp[];

static void add_bars(struct figure *figure, const json_t *groups, size_t series, const char *key)
{
    const json_t *heads;
    size_t i;

    json_array_foreach (groups, i, heads) {
        const struct ranged bar = report_ranged(json_array_get(heads, series), key);

        FIGURE_ROW(figure, (double)i + 1, bar.value, bar.low, bar.high);
    }
}

static const char *fill_bars(struct figure *figure, const json_t *subject, const char *key,
                             const char *if_unknown)
{
    const json_t *reports = report_at(subject, "reports"), *it;
    json_auto_t *means = series_heads(report_at(subject, "means.policies"));
    json_auto_t *groups = json_array();
    json_auto_t *names = json_array();
    g_autofree char *columns = g_strdup_printf("workload %s %s_low %s_high", key, key, key);
    size_t i;

    if (json_array_size(means) > MOST_SERIES)
        return TOO_MANY_SERIES;
    if (json_array_size(reports) > MOST_WORKLOADS)
        return "more than 23 inputs do not fit on a page; draw them in several calls";
    json_array_foreach (reports, i, it) {
        g_autofree char *name = workload_title(reports, i);

        if (isnan(report_number(report_at(it, "policies.0"), key)))
            return if_unknown;
        json_array_append_new(groups, series_heads(report_at(it, "policies")));
        json_array_append_new(names, figure_label(name, NAME_CHARACTERS));
    }
    if (json_array_size(reports) > 1) {
        json_array_append(groups, means);
        json_array_append_new(names, json_string("geomean"));
    }
    json_array_foreach (means, i, it) {
        g_autofree char *label = series_label(it);

        figure_start_block(figure, label, columns);
        add_bars(figure, groups, i, key);
    }
    series_name(figure, means);
    figure_set_array(figure, "workloads", figure_tell_apart(json_incref(names)));
    g_string_printf(figure->caption,
                    "With a fast tier of %s%s, rounded down to each policy's pages: ",
                    report_text(means, "0.size"),
                    strchr(report_text(means, "0.size"), '%') ? " of the footprint" : "");
    return NULL;
}

static const char *fill_share_bars(struct figure *figure, const json_t *subject)
{
    figure_set_text(figure, "quantity", "Fast share (%)");
    figure_set_number(figure, "ceiling", 1);

    const char *skipped = fill_bars(figure, subject, "fast_share", "an input has no scored sample");

    g_string_append(figure->caption, "the simulated share of each input's sample weight that it "
                                     "serves, with 95% intervals.");
    if (*report_text(subject, "means.warning"))
        g_string_append_printf(figure->caption, " Note that %s.",
                               report_text(subject, "means.warning"));
    return skipped;
}

const struct figure_kind share_bars_figure = {
    "policies", "Fast share by policy", hatching_gp, bars_gp, fill_share_bars, false,
};

static const char *fill_slowdown_bars(struct figure *figure, const json_t *subject)
{
    figure_set_text(figure, "quantity", "Modelled slowdown (%)");
    figure_set_number(figure, "ceiling", 0);

    const char *skipped = fill_bars(
        figure, subject, "slowdown",
        "an input's slowdown is unknown, as its samples do not tell what an access costs");

    g_string_append(figure->caption,
                    "the modelled slowdown against all memory fast, with its range.");
    if (report_at(subject, "reports.1"))
        g_string_append(figure->caption, " The geometric mean is that of the run times.");
    return skipped;
}

const struct figure_kind slowdown_bars_figure = {
    "policies-slowdown", "Slowdown by policy", hatching_gp, bars_gp, fill_slowdown_bars, false,
};
