/* analyze/output/plot.h - fill the folder of --plot with figures, their sources, and tables. */
#ifndef ANALYZE_OUTPUT_PLOT_H
#define ANALYZE_OUTPUT_PLOT_H

#include "analyze/request.h"

/* In each the default comes first, and NULL last. */
extern const char *const plot_formats[], *const plot_widths[];

/*
 * `sections` holds struct section. Data, scripts and tables are written even if gnuplot cannot
 * run. Returns 0, or -errno with diag filled.
 */
int plot_write(const GPtrArray *sections, const struct request *request, struct diag *diag);

#endif
