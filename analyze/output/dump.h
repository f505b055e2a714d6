/* analyze/output/dump.h - an input's own contents as CSV. */
#ifndef ANALYZE_OUTPUT_DUMP_H
#define ANALYZE_OUTPUT_DUMP_H

#include <stdio.h>

#include "analyze/analysis.h"

/* Ends in NULL. */
extern const char *const dump_tables[];

/* False if an analysis that is only open will do. */
bool dump_needs_analysis(const char *table);

/* `table` is one of dump_tables. Returns 0, or -errno with diag filled. */
int dump_print(struct analysis *analysis, const char *table, FILE *out, struct diag *diag);

#endif
