/* common/perf/open.h - open a perf event, or explain why the kernel will not. */
#ifndef COMMON_PERF_OPEN_H
#define COMMON_PERF_OPEN_H

#include <linux/perf_event.h>
#include <stdint.h>

#include "common/base/diag.h"

/* Returns the event's descriptor, or -errno with the cause and the remedy in diag. */
int perf_open(const struct perf_event_attr *attr, int32_t pid, int32_t cpu, struct diag *diag);

#endif
