/* analyze/output/json/course.h - what figures need of a report: the run's course over time. */
#ifndef ANALYZE_OUTPUT_JSON_COURSE_H
#define ANALYZE_OUTPUT_JSON_COURSE_H

#include "analyze/analysis.h"

/* Adds the keys of docs/figures.md, as far as the analysis has gathered them. */
void course_json_add(json_t *report, const struct analysis *analysis);

#endif
