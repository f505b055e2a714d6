/*
 * analyze/policies/parts/sampler.h - the samples that a policy's own PMU would have taken.
 *
 * Like a hardware counter, it overflows once in a period. A denser input is therefore thinned,
 * and one sample of a thinner input counts several times.
 */
#ifndef ANALYZE_POLICIES_PARTS_SAMPLER_H
#define ANALYZE_POLICIES_PARTS_SAMPLER_H

#include <math.h>

#include "analyze/policies/policy.h"

/* clang-format off */
#define PERIOD_PARAM(default_period)                                                               \
    { "period", PARAM_COUNT, default_period, "missed loads for each of its samples",               \
      .min = 1, .max = 1e9 }
/* clang-format on */

/* Keeps a period times its reciprocal from falling short of 1. */
#define SAMPLER_SLACK 1e-9

struct sampler {
    const struct tiering *tiering;
    double loads_per_weight, store_period;
    double load_residue, store_residue; /* fractions of a sample */
    uint64_t nr_samples;
    bool saw_store, saw_scored_store;
};

/* A `store_period` of 0 is for a policy that does not sample stores. */
void sampler_init(struct sampler *sampler, const struct tiering *tiering, double load_period,
                  double store_period);

/* Notes what had to be assumed of the stores, and adds the number of samples to the findings. */
void sampler_explain(const struct sampler *sampler, json_t *findings);

/* Notes a run that was too short for a policy that first acts after `nr_windows`. */
void sampler_note_if_short(const struct sampler *sampler, uint32_t nr_windows);

/* Whatever is scored stands for a missed load. */
static inline bool is_missed_load(const struct activity *access)
{
    return access->flags & ACCESS_SCORED;
}

static inline uint32_t sampler_overflow(struct sampler *sampler, double *residue, double samples)
{
    const double due = MIN(*residue + samples, 0x1p31);

    if (due + SAMPLER_SLACK < 1) {
        *residue = due;
        return 0;
    }

    const uint32_t count = (uint32_t)(due + SAMPLER_SLACK);

    *residue = due - count;
    sampler->nr_samples += count;
    return count;
}

/* Returns how many of the policy's samples fall on the access. */
static inline uint32_t sampler_take(struct sampler *sampler, const struct activity *access)
{
    const bool is_store = access->flags & ACCESS_STORE;

    if (is_missed_load(access)) {
        sampler->saw_scored_store |= is_store;
        return sampler_overflow(sampler, &sampler->load_residue,
                                access->weight * sampler->loads_per_weight);
    }
    if (!is_store || sampler->store_period == 0)
        return 0;
    sampler->saw_store = true;
    return sampler_overflow(
        sampler, &sampler->store_residue,
        isnan(sampler->tiering->accesses_per_weight) ? 1 : access->weight / sampler->store_period);
}

#endif
