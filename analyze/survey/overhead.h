/* analyze/survey/overhead.h - what the recording cost, as the recorder noted it. */
#ifndef ANALYZE_SURVEY_OVERHEAD_H
#define ANALYZE_SURVEY_OVERHEAD_H

#include <jansson.h>

/* Returns the report's `overhead` (docs/analyze.md) for the values of an end record, or NULL. */
json_t *overhead_from_end(const json_t *end);

#endif
