/* analyze/lab/trial.h - one policy with one size of fast tier, and what came of it. */
#ifndef ANALYZE_LAB_TRIAL_H
#define ANALYZE_LAB_TRIAL_H

#include "analyze/policies/choice.h"
#include "analyze/sim/pricing.h"
#include "analyze/sim/simulator.h"

struct fast_size {
    bool is_share;
    double share; /* of the peak footprint */
    uint64_t bytes;
};

struct trial {
    const struct policy_choice *choice;
    struct fast_size size;
    enum tuning tuning;
    bool as_bound;             /* a policy with hindsight studies the samples that score it */
    struct schedule *schedule; /* to be filled; may be NULL */

    uint64_t fast_bytes;
    uint64_t window; /* nanoseconds, or samples for an input without times */
    json_t *params;
    struct outcome outcome;
    struct cost cost;
};

static inline void trial_release(struct trial *trial)
{
    g_clear_pointer(&trial->params, json_decref);
    outcome_release(&trial->outcome);
}

#endif
