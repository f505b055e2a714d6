#include "analyze/output/figures/bands.h"

#include "analyze/output/figures/figure.h"
#include "analyze/output/report.h"

enum {
    NAME_CHARACTERS = 14
};

json_t *band_name(const json_t *band)
{
    const char *kind = report_text(band, "kind"), *name = report_text(band, "name");
    g_autofree char *base = g_path_get_basename(name);

    if (strcmp(kind, "rest") == 0)
        return json_string("all others");
    if (strcmp(kind, "unmapped") == 0)
        return figure_label(report_text(band, "start"), NAME_CHARACTERS);
    return figure_label(*name ? base : "anonymous", NAME_CHARACTERS);
}
