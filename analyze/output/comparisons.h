/* analyze/output/comparisons.h - read the slowdowns that pact-replay --compare has measured. */
#ifndef ANALYZE_OUTPUT_COMPARISONS_H
#define ANALYZE_OUTPUT_COMPARISONS_H

#include <jansson.h>

#include "common/base/diag.h"

/*
 * `paths` are files of pact-replay --stats, separated by commas. Appends {path, policy, predicted,
 * measured, measured_ci} for each. Returns 0, or -EINVAL with diag filled.
 */
int comparisons_read(json_t *comparisons, const char *paths, struct diag *diag);

#endif
