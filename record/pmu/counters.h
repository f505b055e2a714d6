/* record/pmu/counters.h - the hardware's counts of a workload's misses and stalls. */
#ifndef RECORD_PMU_COUNTERS_H
#define RECORD_PMU_COUNTERS_H

#include <jansson.h>

#include "record/pmu/host.h"

struct counters;

/*
 * Opens what this machine offers and permits, on `pid` and all that it will start, from its next
 * exec. A refusal is a warning. Where there is no PMU, there are no counters and no warning.
 */
struct counters *counters_open(const struct host *host, int32_t pid, struct diag *diag);

/* For counters that were opened on ATTACH_LATER: counts a running thread, and all it starts. */
void counters_add_thread(struct counters *counters, const struct host *host, int32_t tid,
                         struct diag *diag);

/* Sets NAME to {"value", "enabled_ns", "running_ns"}, each since the start and unscaled. */
void counters_read(const struct counters *counters, json_t *values);

/* Warns of counters that never had their turn on the PMU. */
void counters_audit(const struct counters *counters, struct diag *diag);

/* This and the three above do nothing with NULL. */
void counters_close(struct counters *counters);

/* Each returns 0 if such counters open, or -errno with diag filled. */
int counters_check_cores(const struct host *host, struct diag *diag);
int counters_check_chas(const struct host *host, struct diag *diag);

#endif
