/* replay/report/summary.h - a replay's result in words. */
#ifndef REPLAY_REPORT_SUMMARY_H
#define REPLAY_REPORT_SUMMARY_H

#include "replay/report/result.h"

/* Queues a warning for each sign that the placement was not the schedule's. */
void summary_warn(const struct result *result, struct diag *diag);

/* Returns a few lines. Free with g_free. */
char *summary_text(const struct result *result);

#endif
