/* analyze/lab/export.h - fill a schedule with the moves of a trial, as they were scored. */
#ifndef ANALYZE_LAB_EXPORT_H
#define ANALYZE_LAB_EXPORT_H

#include "analyze/lab/trial.h"
#include "analyze/survey/survey.h"

struct journal *export_start(struct schedule *schedule, const struct survey *survey);

/* Takes the journal of a finished trial. Returns 0, or -errno with diag filled. */
int export_finish(const struct trial *trial, struct journal *journal, const struct survey *survey,
                  struct diag *diag);

#endif
