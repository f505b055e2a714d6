/* replay/session.h - one replay, from the launch to the last audit. */
#ifndef REPLAY_SESSION_H
#define REPLAY_SESSION_H

#include "common/target/workload.h"
#include "replay/options.h"
#include "replay/report/result.h"

struct replay_plan {
    const struct replay_options *options;
    const struct schedule *schedule;
    const struct tiers *tiers;
};

/*
 * Starts a prepared workload, or if that is NULL attaches to the options' pid, and follows the
 * schedule until it exits or a signal comes. It may still be running afterwards. `warn` is called
 * whenever diag may have a new warning. Returns 0 with `result` filled, or -errno with diag filled
 * and nothing run. Release the result in either case.
 */
int session_replay(const struct replay_plan *plan, struct workload *workload, struct result *result,
                   void (*warn)(struct diag *diag), struct diag *diag);

#endif
