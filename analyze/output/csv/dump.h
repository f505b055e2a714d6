/* analyze/output/csv/dump.h - an input's own contents as CSV. */
#ifndef ANALYZE_OUTPUT_CSV_DUMP_H
#define ANALYZE_OUTPUT_CSV_DUMP_H

#include <stdio.h>

#include "analyze/analysis.h"

/* False if an analysis that is only open will do. */
bool dump_needs_analysis(const char *table);

/*
 * `table` is a value of --dump. Stops early if `out` fails, which is for the caller to find.
 * Returns 0, or -errno with diag filled.
 */
int dump_print(struct analysis *analysis, const char *table, FILE *out, struct diag *diag);

#endif
