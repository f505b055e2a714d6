/* replay/measure/metric.h - take a run's figure from what the workload printed. */
#ifndef REPLAY_MEASURE_METRIC_H
#define REPLAY_MEASURE_METRIC_H

#include "common/base/diag.h"

/* These return 0, or -errno with diag filled. */

/* The pattern is a regular expression with one group, around the number. */
int metric_check(const char *pattern, struct diag *diag);

/* Takes the last match, which must be a positive number. */
int metric_find(const char *text, size_t size, const char *pattern, double *figure,
                struct diag *diag);

/* Passes the file's contents on to stdout, and finds the figure in them unless that is NULL. */
int metric_take(int fd, const char *pattern, double *figure, struct diag *diag);

#endif
