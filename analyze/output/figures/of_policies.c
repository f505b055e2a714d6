/* analyze/output/figures/of_policies.c - the figures of one input's simulations. */
#include "analyze/output/figures/kinds.h"
#include "analyze/output/figures/series.h"
#include "analyze/output/view.h"
#include "analyze/request.h"

extern const char fast_share_gp[], slowdown_gp[], curves_gp[], moves_gp[];

static void add_point(struct figure *figure, const json_t *row, const char *key)
{
    const struct ranged point = report_ranged(row, key);

    FIGURE_ROW(figure, report_number(row, "fast_bytes"), point.value, point.low, point.high);
}

static double largest_size(const json_t *rows)
{
    double largest = 0;
    const json_t *row;
    size_t i;

    json_array_foreach (rows, i, row)
        largest = MAX(largest, report_number(row, "fast_bytes"));
    return largest;
}

/* Gives each policy a block. Returns NULL, or why it cannot. */
static const char *add_curves(struct figure *figure, const json_t *report, const char *key)
{
    const json_t *rows = report_at(report, "policies"), *row;
    json_auto_t *heads = series_heads(rows);
    g_autofree char *columns = g_strdup_printf("fast_bytes %s %s_low %s_high", key, key, key);
    const double largest = largest_size(rows);
    double highest = NAN;
    size_t i;

    json_array_foreach (rows, i, row)
        highest = fmax(highest, report_number(row, key));
    if (isnan(highest))
        return NO_SAMPLES;
    if (json_array_size(heads) == json_array_size(rows) || largest == 0)
        return "a curve needs several sizes; give more to --fast, or leave it out";
    if (json_array_size(heads) > MOST_SERIES)
        return TOO_MANY_SERIES;
    json_array_foreach (heads, i, row) {
        g_autoptr(GPtrArray) points = series_rows(rows, i);
        g_autofree char *label = series_label(row);

        figure_start_block(figure, label, columns);
        for (guint p = 0; p < points->len; p++)
            add_point(figure, points->pdata[p], key);
    }
    series_name(figure, heads);
    figure_set_size_unit(figure, largest);
    figure_set_number(figure, "largest_bytes", largest);
    return NULL;
}

/* Returns false if optimal was not simulated. */
static bool add_optimal_bound(struct figure *figure, const json_t *rows)
{
    json_auto_t *heads = series_heads(rows);
    const json_t *head;
    size_t i;

    json_array_foreach (heads, i, head) {
        if (strcmp(report_text(head, "policy"), "optimal") != 0 ||
            !json_is_object(report_at(head, "bound")))
            continue;

        g_autoptr(GPtrArray) points = series_rows(rows, i);

        figure_start_block(figure, "optimal (bound)", "fast_bytes fast_share");
        for (guint p = 0; p < points->len; p++)
            FIGURE_ROW(figure, report_number(points->pdata[p], "bound.fast_bytes"),
                       report_number(points->pdata[p], "bound.fast_share"));
        return true;
    }
    return false;
}

static void add_static_bound(struct figure *figure, const json_t *hotness)
{
    const json_t *point;
    size_t i;

    figure_start_block(figure, "static bound", "fast_bytes fast_share");
    json_array_foreach (report_at(hotness, "curve"), i, point)
        FIGURE_ROW(figure,
                   report_number(point, "memory_share") * report_number(hotness, "memory_bytes"),
                   report_number(point, "bound"));
}

static const char *fill_fast_share(struct figure *figure, const json_t *report)
{
    const char *skipped = add_curves(figure, report, "fast_share");

    if (skipped)
        return skipped;

    const bool has_optimal = add_optimal_bound(figure, report_at(report, "policies"));

    if (!has_optimal)
        add_static_bound(figure, report_at(report, "hotness"));
    figure_set_text(figure, "reference", has_optimal ? "optimal (bound)" : "static bound");
    figure_set_text(figure, "weight", weight_of(report));
    g_string_printf(figure->caption,
                    "The simulated share of sampled %s that the fast tier serves, with 95%% "
                    "intervals. The bound is %s, scored on the samples that chose it.",
                    weight_of(report),
                    has_optimal ? "optimal's schedule, which also pays for its moves"
                                : "the best fixed choice of pages, which moving or freeing pages "
                                  "can beat");
    return NULL;
}

const struct figure_kind fast_share_figure = {
    "fast-share", "Fast share by size of the fast tier", fast_share_gp, curves_gp, fill_fast_share,
    false,
};

static const char *fill_slowdown(struct figure *figure, const json_t *report)
{
    const char *basis = report_text(report, "policies.0.slowdown_basis");
    const char *skipped = *basis ? add_curves(figure, report, "slowdown") : NO_SLOWDOWN;
    const double given = report_number(report, "target.slowdown");
    const double target = isnan(given) ? DEFAULT_TARGET : given;
    g_autofree char *reference = g_strdup_printf("target, %g%%", 100 * target);
    g_autofree char *model = slowdown_model_of(report);

    if (skipped)
        return skipped;
    figure_start_block(figure, reference, "fast_bytes slowdown");
    FIGURE_ROW(figure, 0, target);
    FIGURE_ROW(figure, largest_size(report_at(report, "policies")), target);
    figure_set_text(figure, "reference", reference);
    g_string_printf(figure->caption, "Slowdown against all memory fast, with its range. It is %s.",
                    model);
    return NULL;
}

const struct figure_kind slowdown_figure = {
    "slowdown", "Slowdown by size of the fast tier", slowdown_gp, curves_gp, fill_slowdown, false,
};

static void add_moves(struct figure *figure, const json_t *row)
{
    const json_t *moves = report_at(row, "moves"), *promotions;
    const double length = report_number(moves, "slice_length");
    g_autofree char *label = series_label(row);
    double promoted = 0, demoted = 0;
    size_t i;

    figure_start_block(figure, label, "time promotions_so_far demotions_so_far page_size");
    FIGURE_ROW(figure, 0, 0, 0, report_number(row, "page_size"));
    json_array_foreach (report_at(moves, "promotions"), i, promotions) {
        promoted += json_number_value(promotions);
        demoted += json_number_value(json_array_get(report_at(moves, "demotions"), i));
        FIGURE_ROW(figure, (double)(i + 1) * length, promoted, demoted,
                   report_number(row, "page_size"));
    }
}

static const char *fill_moves(struct figure *figure, const json_t *report)
{
    json_auto_t *heads = series_heads(report_at(report, "policies"));
    double largest = 0;
    bool sizes_differ = false;
    json_t *row;
    size_t i;

    json_array_foreach (heads, i, row) {
        const uint64_t most = MAX(report_count(row, "promotions"), report_count(row, "demotions"));

        largest = MAX(largest, (double)most * report_number(row, "page_size"));
        sizes_differ |= report_count(row, "fast_bytes") != report_count(heads, "0.fast_bytes");
        add_moves(figure, row);
    }
    if (largest == 0)
        return "no policy moves a page";
    if (json_array_size(heads) > MOST_SERIES)
        return TOO_MANY_SERIES;
    series_name(figure, heads);
    figure_set_time_unit(figure, report,
                         report_number(heads, "0.moves.slice_length") *
                             (double)json_array_size(report_at(heads, "0.moves.promotions")));
    g_string_printf(figure->caption,
                    "Simulated promotions and demotions so far, with a fast tier of %s. Each "
                    "panel has its own scale; K, M and G are powers of 1,024.",
                    SIZE(heads, "0.fast_bytes"));
    if (sizes_differ)
        g_string_append(figure->caption, " The size differs for policies on larger pages.");
    return NULL;
}

const struct figure_kind moves_figure = {
    "moves", "Promotions and demotions over time", moves_gp, NULL, fill_moves, false,
};
