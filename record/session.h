/* record/session.h - one recording, from the first event to the last chunk. */
#ifndef RECORD_SESSION_H
#define RECORD_SESSION_H

#include "common/target/workload.h"
#include "record/options.h"
#include "record/totals.h"

/*
 * Records a prepared workload, or without one the processes that the options name, until all have
 * exited, the duration is over or a signal comes. They may still be running afterwards. `warn` is
 * called whenever diag may have a new warning. Returns 0, or -errno with diag filled;
 * totals->bytes tells if there is a trace.
 */
int session_record(const struct record_options *options, struct workload *workload,
                   struct record_totals *totals, void (*warn)(struct diag *diag),
                   struct diag *diag);

#endif
