/* analyze/sim/cost.h - the slowdown that a placement would cause. */
#ifndef ANALYZE_SIM_COST_H
#define ANALYZE_SIM_COST_H

#include "analyze/cost/machine.h"
#include "analyze/sim/score.h"
#include "analyze/survey/census.h"

struct slowdown {
    struct estimate estimate;
    const char *basis; /* NULL, with NANs, where there is nothing to rest on */
};

/* What a simulation came to. */
struct outcome {
    struct estimate fast_share;
    double scored_weight;
    uint64_t promotions, demotions;
    uint64_t page_size;
};

struct slowdown cost_slowdown(const struct machine_model *machine, const struct census *census,
                              const struct weighing *weighing, const struct outcome *outcome);

#endif
