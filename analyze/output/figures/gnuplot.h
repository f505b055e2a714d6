/* analyze/output/figures/gnuplot.h - have gnuplot draw a figure. */
#ifndef ANALYZE_OUTPUT_FIGURES_GNUPLOT_H
#define ANALYZE_OUTPUT_FIGURES_GNUPLOT_H

#include "analyze/output/figures/figure.h"
#include "common/base/diag.h"

/* Gives the whole image, and touches no file. Returns 0, or -errno with diag filled. */
int gnuplot_draw(const struct figure *figure, const char *format, const char *width, GBytes **image,
                 struct diag *diag);

#endif
