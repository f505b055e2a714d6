/* replay/report/stats.h - a replay's result as JSON; docs/replay-report.md lists the keys. */
#ifndef REPLAY_REPORT_STATS_H
#define REPLAY_REPORT_STATS_H

#include "common/base/output.h"
#include "replay/report/result.h"

json_t *stats_of_result(const struct result *result);
json_t *stats_of_schedule(const struct schedule *schedule);

/*
 * Checks that `path` can be written, before the workload runs. Only a pipe or a device stays open
 * in `output`, so that a killed replayer leaves no file. Returns 0, or -errno with diag filled.
 */
int stats_prepare(struct output *output, const char *path, struct diag *diag);

/* Writes a prepared file whole, and takes `json`. Returns 0, or -errno with diag filled. */
int stats_save(struct output *output, const char *path, json_t *json, struct diag *diag);

#endif
