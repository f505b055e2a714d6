/* record/sources/coverage.h - notice when sampling was off for part of the run. */
#ifndef RECORD_SOURCES_COVERAGE_H
#define RECORD_SOURCES_COVERAGE_H

#include "record/sources/source.h"

/*
 * Returns, for each stream of a stopped follower, the CPU time for which its event was on the PMU;
 * null for a stream without an event of its own. Warns of a pause or a shortfall.
 */
json_t *coverage_audit(const struct source_plan *plan, const struct follower *follower,
                       struct diag *diag);

#endif
