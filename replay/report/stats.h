/* replay/report/stats.h - a replay's result as JSON; docs/replay-report.md lists the keys. */
#ifndef REPLAY_REPORT_STATS_H
#define REPLAY_REPORT_STATS_H

#include "common/base/output.h"
#include "replay/measure/compare.h"
#include "replay/report/result.h"

/*
 * Checks that `path` can be written, before the workload runs. Only a pipe or a device stays open
 * in `output`, so that a killed replayer leaves no file. Returns 0, or -errno with diag filled.
 */
int stats_prepare(struct output *output, const char *path, struct diag *diag);

/* Writes a prepared file whole. Returns 0, or -errno with diag filled. */
int stats_save(struct output *output, const char *path, const struct result *result,
               struct diag *diag);

/* The same for --compare. */
int stats_save_comparison(struct output *output, const struct comparison *comparison,
                          struct diag *diag);

#endif
