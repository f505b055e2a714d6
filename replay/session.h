/* replay/session.h - one replay, from the launch to the last audit. */
#ifndef REPLAY_SESSION_H
#define REPLAY_SESSION_H

#include "common/target/workload.h"
#include "replay/result.h"

struct replay_plan {
    const struct schedule *schedule;
    const struct tiers *tiers;
    enum pace pace;
    bool dry_run;
};

/* Returns 0 if the schedule can be replayed on this machine, or -errno with diag filled. */
int session_check(const struct schedule *schedule, struct diag *diag);

/*
 * Starts a prepared workload and follows the schedule until it exits or a signal comes. The
 * workload may still be running afterwards. `warn` is called whenever diag may have a new
 * warning. Returns 0 with `result` filled, or -errno with diag filled and nothing run.
 */
int session_replay(const struct replay_plan *plan, struct workload *workload, struct result *result,
                   void (*warn)(struct diag *diag), struct diag *diag);

#endif
