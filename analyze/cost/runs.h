/* analyze/cost/runs.h - a CSV table of workloads, their counters and their measured slowdowns. */
#ifndef ANALYZE_COST_RUNS_H
#define ANALYZE_COST_RUNS_H

#include <stdbool.h>

#include "analyze/cost/counters.h"
#include "common/base/diag.h"

struct measured_run {
    char *workload;
    char *family; /* the name before _ or -, without SPEC's number, in lower case */
    size_t line;
    struct counter_totals local;
    double slowdown; /* 0.05 is 5%; NAN unless it was asked for */
};

/*
 * Reads `workload`, the `local_*` columns and, if asked, `slowdown_time_pct`; no other column.
 * "-" is stdin. Returns an array of struct measured_run, or NULL with diag filled.
 */
GArray *measured_runs_load(const char *path, bool with_slowdown, struct diag *diag);

#endif
