/* analyze/output/figures/series.h - a report's rows as one series for each policy. */
#ifndef ANALYZE_OUTPUT_FIGURES_SERIES_H
#define ANALYZE_OUTPUT_FIGURES_SERIES_H

#include "analyze/output/figures/figure.h"

enum {
    MOST_SERIES = 36
};

#define TOO_MANY_SERIES "more than 36 policies do not fit on a page; choose fewer with --policy"

/* Returns an array of the rows of the first size, which is one for each policy. */
json_t *series_heads(const json_t *rows);

/* Returns the rows of one policy, smallest fast tier first. They stay the report's. */
GPtrArray *series_rows(const json_t *rows, size_t series);

/* Returns the row's label, which says so if the row is a bound. Free with g_free. */
char *series_label(const json_t *row);

/*
 * Sets the arrays `names`, `styles` and `shapes`. A built-in policy has the same style in every
 * figure; its variants, and other policies, get styles that no built-in one has. Up to 15 series
 * differ in the shape of their marker.
 */
void series_name(struct figure *figure, const json_t *heads);

#endif
