/* replay/report/timings.h - where a replay's own time went: phases, calls and workers. */
#ifndef REPLAY_REPORT_TIMINGS_H
#define REPLAY_REPORT_TIMINGS_H

#include "replay/report/result.h"

/* Appends the report's lines. */
void timings_append(GString *text, const struct result *result);

/* Adds the same to the statistics. */
void timings_add(json_t *stats, const struct result *result);

#endif
