/* analyze/journal/stamps.h - say how far the program had got at each step of a schedule. */
#ifndef ANALYZE_JOURNAL_STAMPS_H
#define ANALYZE_JOURNAL_STAMPS_H

#include "common/input/input.h"
#include "common/schedule/schedule.h"

/*
 * Adds CPU time and instructions where the input has them, and with them anchors. Wall times
 * count from `origin`. Returns 0, or -errno with diag filled.
 */
int stamp_steps(struct schedule *schedule, struct input *input, uint64_t origin, struct diag *diag);

#endif
