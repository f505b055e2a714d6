/* analyze/sim/simulator.h - run one policy with one size of fast tier over the pages' activity. */
#ifndef ANALYZE_SIM_SIMULATOR_H
#define ANALYZE_SIM_SIMULATOR_H

#include "analyze/policies/policy.h"
#include "analyze/sim/cost.h"
#include "analyze/sim/journal.h"

struct simulation {
    const struct policy_ops *policy;
    const double *params;
    const struct pages *pages;
    uint32_t capacity; /* pages */
    uint64_t window;   /* in the activities' time */
    double mean_weight;
    bool starts_slow;        /* no page is fast until it is promoted */
    struct journal *journal; /* takes every change to the fast tier; may be NULL */
};

struct simulator;

struct simulator *simulator_new(const struct simulation *simulation);
void simulator_take(struct simulator *simulator, const struct activity *activities, size_t count);

/* Frees the simulator. Adds to the JSON object `findings` what the policy has to say. */
struct outcome simulator_finish(struct simulator *simulator, json_t *findings);

#endif
