/* analyze/idle/idle.h - how much memory was left untouched for a given time. */
#ifndef ANALYZE_IDLE_IDLE_H
#define ANALYZE_IDLE_IDLE_H

#include "common/input/input.h"

/*
 * Sets *idle to the report's `idle` (docs/analyze.md), from the input's last idle scan that can
 * answer best. `time` is 0 for the longest that was watched. Returns 0, or -errno with diag filled.
 */
int idle_measure(json_t **idle, struct input *input, uint64_t time, struct diag *diag);

#endif
