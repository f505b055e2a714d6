#include "analyze/output/figures/series.h"

#include "analyze/output/view.h"
#include "analyze/policies/policy.h"

enum {
    LABEL_CHARACTERS = 30,
    NR_SHAPES = 15 /* all that gnuplot has */
};

json_t *series_heads(const json_t *rows)
{
    json_t *heads = json_array(), *row;
    size_t i;

    json_array_foreach (rows, i, row)
        if (report_count(row, "size_index") == 0)
            json_array_append(heads, row);
    return heads;
}

static int smallest_first(const void *a, const void *b)
{
    const uint64_t x = report_count(*(json_t *const *)a, "fast_bytes");
    const uint64_t y = report_count(*(json_t *const *)b, "fast_bytes");

    return (x > y) - (x < y);
}

GPtrArray *series_rows(const json_t *rows, size_t series)
{
    GPtrArray *found = g_ptr_array_new();
    size_t i, nr_begun = 0;
    json_t *row;

    json_array_foreach (rows, i, row) {
        nr_begun += report_count(row, "size_index") == 0;
        if (nr_begun == series + 1)
            g_ptr_array_add(found, row);
    }
    g_ptr_array_sort(found, smallest_first);
    return found;
}

/* Tuning may choose other parameters at each size, so it is the policy that names the series. */
char *series_label(const json_t *row)
{
    const bool is_bound = strcmp(report_text(row, "scoring"), "bound") == 0;

    return g_strconcat(report_text(row, report_count(row, "tuned_among") > 1 ? "policy" : "label"),
                       is_bound ? " (bound)" : "", NULL);
}

/* There are more styles than shapes. A later style gives way while the figure has one to spare. */
static json_t *shapes_for(const json_t *styles)
{
    bool is_taken[NR_SHAPES] = { false };
    json_t *shapes = json_array();
    const json_t *style;
    size_t i;

    json_array_foreach (styles, i, style)
        if (json_integer_value(style) < NR_SHAPES)
            is_taken[json_integer_value(style)] = true;
    json_array_foreach (styles, i, style) {
        const json_int_t own = json_integer_value(style);
        json_int_t shape = own;

        while (own >= NR_SHAPES && shape < own + NR_SHAPES && is_taken[shape % NR_SHAPES])
            shape++;
        is_taken[shape % NR_SHAPES] = true;
        json_array_append_new(shapes, json_integer(shape % NR_SHAPES));
    }
    return shapes;
}

void series_name(struct figure *figure, const json_t *heads)
{
    json_t *names = json_array(), *styles = json_array();
    size_t i, nr_built_in = 0;
    const json_t *row;

    while (policies[nr_built_in])
        nr_built_in++;

    g_autofree bool *is_taken = g_new0(bool, nr_built_in + 1);
    size_t next_spare = nr_built_in;

    json_array_foreach (heads, i, row) {
        g_autofree char *label = series_label(row);
        size_t style = 0;

        while (style < nr_built_in &&
               strcmp(policies[style]->name, report_text(row, "policy")) != 0)
            style++;
        if (style == nr_built_in || is_taken[style])
            style = next_spare++;
        else
            is_taken[style] = true;
        json_array_append_new(names, figure_label(label, LABEL_CHARACTERS));
        json_array_append_new(styles, json_integer((json_int_t)style));
    }
    figure_set_array(figure, "names", figure_tell_apart(names));
    figure_set_array(figure, "shapes", shapes_for(styles));
    figure_set_array(figure, "styles", styles);
}
