/* analyze/output/report.h - an analysis as JSON, from which every other form is made. */
#ifndef ANALYZE_OUTPUT_REPORT_H
#define ANALYZE_OUTPUT_REPORT_H

#include <math.h>

#include "analyze/analysis.h"

/* docs/analyze.md has the keys. The diag's warnings are among them. */
json_t *report_build(const struct analysis *analysis, const struct diag *diag);

/* Follows a path of keys and array indices, such as "policies.0.fast_share". NULL if absent. */
const json_t *report_at(const json_t *json, const char *path);

/* Returns --start, or 0. */
uint64_t report_start_ns(const json_t *report);

/* Returns NAN for what is not a number. */
static inline double report_number(const json_t *json, const char *path)
{
    const json_t *value = report_at(json, path);

    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Returns 0 for what is not a whole number. */
static inline uint64_t report_count(const json_t *json, const char *path)
{
    return (uint64_t)json_integer_value(report_at(json, path));
}

/* Returns "" for what is not a string. */
static inline const char *report_text(const json_t *json, const char *path)
{
    const char *text = json_string_value(report_at(json, path));

    return text ? text : "";
}

/* Returns what a sample's weight measures, in a person's words. */
static inline const char *report_weight(const json_t *report)
{
    const char *unit = report_text(report, "trace.weight");

    return strcmp(unit, "nanoseconds") == 0 ? "CPU time" : unit;
}

#endif
