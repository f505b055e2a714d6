/* analyze/policies/parts/traffic.h - each tier's bandwidth and latency, as samples imply them. */
#ifndef ANALYZE_POLICIES_PARTS_TRAFFIC_H
#define ANALYZE_POLICIES_PARTS_TRAFFIC_H

#include "analyze/policies/policy.h"

/* Starts zeroed. */
struct traffic {
    uint64_t since;
    double weight[TIER_FAST + 1]; /* scored, by tier */
};

static inline void traffic_add(struct traffic *traffic, const struct tiering *tiering,
                               const struct activity *access)
{
    if (access->flags & ACCESS_SCORED)
        traffic->weight[tiering->tier[access->page]] += access->weight;
}

static inline void traffic_restart(struct traffic *traffic, const struct tiering *tiering)
{
    *traffic = (struct traffic){ .since = tiering->now };
}

/* Returns 0 for an input without a period. Some time must have passed since the start. */
double traffic_bytes_per_s(const struct traffic *traffic, const struct tiering *tiering,
                           enum tier tier);

double loaded_latency_ns(const struct tiering *tiering, enum tier tier, double bytes_per_s);

#endif
