/* analyze/output/json/policies.h - the simulations' part of a report. */
#ifndef ANALYZE_OUTPUT_JSON_POLICIES_H
#define ANALYZE_OUTPUT_JSON_POLICIES_H

#include "analyze/analysis.h"

json_t *report_policies(const struct analysis *analysis);

/* Returns JSON null unless a target slowdown was given. */
json_t *report_target(const struct analysis *analysis);

/* Returns those keys of a row that depend on other rows. */
json_t *report_comparison(const struct row *row);

#endif
