/* analyze/output/plot.h - draw a report's figures with gnuplot. */
#ifndef ANALYZE_OUTPUT_PLOT_H
#define ANALYZE_OUTPUT_PLOT_H

#include <jansson.h>

#include "common/base/diag.h"

/* The default comes first. Ends in NULL. */
extern const char *const plot_formats[];

/*
 * Writes each figure into `directory` with its data and a script that redraws it there. Names end
 * in `number` unless that is 0. Returns 0, or -errno with diag filled.
 */
int plot_draw(const json_t *report, const char *directory, const char *format, size_t number,
              struct diag *diag);

#endif
