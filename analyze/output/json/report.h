/* analyze/output/json/report.h - an analysis as JSON, from which every other form is made. */
#ifndef ANALYZE_OUTPUT_JSON_REPORT_H
#define ANALYZE_OUTPUT_JSON_REPORT_H

#include "analyze/analysis.h"

/* docs/analyze.md has the keys. The diag's warnings are among them. */
json_t *report_build(const struct analysis *analysis, const struct diag *diag);

#endif
