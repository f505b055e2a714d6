#include "analyze/output/figures/bands.h"

#include "analyze/output/figures/figure.h"
#include "analyze/output/view.h"

/* Of a band's weight: what an object needs to name it at all, and to name it alone. */
#define LEAST_OBJECT_SHARE 0.1
#define SOLE_OBJECT_SHARE 0.9

static json_t *object_name(const json_t *object, glong most)
{
    const bool is_at_line =
        report_count(object, "line") && strcmp(report_text(object, "kind"), "site") == 0;
    const char *others = report_number(object, "share") < SOLE_OBJECT_SHARE ? " etc." : "";
    g_autofree char *file = g_path_get_basename(report_text(object, "file"));
    g_autofree char *end = is_at_line
                               ? g_strdup_printf(":%.0f%s", report_number(object, "line"), others)
                               : g_strdup(others);
    json_auto_t *start = figure_label(is_at_line ? file : report_text(object, "name"),
                                      MAX(most - (glong)strlen(end), 1));

    return json_sprintf("%s%s", json_string_value(start), end);
}

json_t *band_name(const json_t *band, glong most)
{
    const char *kind = report_text(band, "kind"), *name = report_text(band, "name");
    g_autofree char *base = g_path_get_basename(name);

    if (strcmp(kind, "rest") == 0)
        return json_string("all others");
    if (report_number(band, "object.share") >= (*name ? SOLE_OBJECT_SHARE : LEAST_OBJECT_SHARE))
        return object_name(report_at(band, "object"), most);
    if (strcmp(kind, "unmapped") == 0)
        return figure_label(report_text(band, "start"), most);
    return figure_label(*name ? base : "anonymous", most);
}
