/* analyze/output/shown.h - a report's values as short texts, with "unknown" for null. */
#ifndef ANALYZE_OUTPUT_SHOWN_H
#define ANALYZE_OUTPUT_SHOWN_H

#include "analyze/output/report.h"
#include "common/base/units.h"

typedef struct formatted (*formatter)(uint64_t value);

static inline struct formatted known_as(formatter format, const json_t *json, const char *path)
{
    return json_is_integer(report_at(json, path)) ? format(report_count(json, path))
                                                  : (struct formatted){ "unknown" };
}

/* A percentile of whole numbers lies between two of them, which is worth a decimal at most. */
static inline struct formatted format_percentile(double value)
{
    struct formatted result;

    if (value >= 10)
        return format_count((uint64_t)round(value));
    g_snprintf(result.text, sizeof(result.text), "%.2g", value);
    return result;
}

/* Three digits, and no exponent for what is large. */
static inline struct formatted format_ratio(double value)
{
    struct formatted result;

    if (value >= 999)
        return format_count((uint64_t)round(value));
    g_snprintf(result.text, sizeof(result.text), "%.3g", value);
    return result;
}

/* Returns what the footprint rests on, in a person's words. */
static inline const char *footprint_basis_of(const json_t *report)
{
    const char *basis = report_text(report, "trace.footprint_basis");

    if (strcmp(basis, "residency") == 0)
        return "measured";
    if (strcmp(basis, "touched") == 0)
        return "touched pages";
    return strcmp(basis, "sampled") == 0 ? "sampled pages" : "given";
}

/* False for a row that is there only to give the figures a curve. */
static inline bool row_is_shown(const json_t *report, const json_t *row)
{
    return !json_is_true(report_at(report, "swept")) || report_count(row, "size_index") == 0;
}

#define COUNT(json, path) known_as(format_count, json, path).text
#define SIZE(json, path) known_as(format_size, json, path).text
#define PERCENTILE(json, path) format_percentile(report_number(json, path)).text
#define PERCENT(json, path) format_percent(report_number(json, path)).text

#endif
