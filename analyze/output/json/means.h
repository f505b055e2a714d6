/* analyze/output/json/means.h - geometric means of the same rows over several inputs. */
#ifndef ANALYZE_OUTPUT_JSON_MEANS_H
#define ANALYZE_OUTPUT_JSON_MEANS_H

#include <jansson.h>

#include "analyze/request.h"

/*
 * `reports` is an array of at least one, made for this request. Returns the like of a report for
 * the input "geomean". A mean is null if any input lacks the figure; that of slowdowns is of the
 * run times. Its `warning` is null, or names the means that a share of 0 has made 0.
 */
json_t *means_report(const json_t *reports, const struct request *request);

#endif
