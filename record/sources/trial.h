/* record/sources/trial.h - find out whether a source really delivers, by sampling this thread. */
#ifndef RECORD_SOURCES_TRIAL_H
#define RECORD_SOURCES_TRIAL_H

#include "record/sources/source.h"

struct trial {
    bool delivered; /* a sample came, with a right address if the source gives addresses */
    bool can_batch; /* and it was a batched one, whose time proved right */
};

/*
 * Spends at most 50 ms of CPU time after setting up. Returns 0 if the source's default event opens,
 * or -errno with diag filled.
 */
int trial_run(const struct source_ops *source, const struct host *host, struct trial *trial,
              struct diag *diag);

#endif
