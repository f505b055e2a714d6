/* analyze/measured.h - read the slowdowns that pact-replay --compare has measured. */
#ifndef ANALYZE_MEASURED_H
#define ANALYZE_MEASURED_H

#include <jansson.h>

#include "common/base/diag.h"

/*
 * Reads a file of pact-replay --stats, and appends {policy, predicted, measured, measured_ci}.
 * Returns 0, or -EINVAL with diag filled.
 */
int measured_read(json_t *comparisons, const char *path, struct diag *diag);

#endif
