/* replay/report.h - a replay's result in words. */
#ifndef REPLAY_REPORT_H
#define REPLAY_REPORT_H

#include "replay/result.h"

/* Queues a warning for each sign that the placement was not the schedule's. */
void report_warn(const struct result *result, struct diag *diag);

/* Returns a few lines. Free with g_free. */
char *report_text(const struct result *result);

#endif
