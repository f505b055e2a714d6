/* analyze/sim/outcome.h - what a simulation came to. */
#ifndef ANALYZE_SIM_OUTCOME_H
#define ANALYZE_SIM_OUTCOME_H

#include "analyze/sim/moves.h"
#include "analyze/sim/score.h"
#include "common/stats/histogram.h"

struct served {
    double fast, scored; /* weights of the samples that were scored */
    double all;          /* with those that were held back from the score */
};

struct outcome {
    struct estimate fast_share;
    double resident_share; /* of resident pages that were fast, on average over the samples */
    struct served *by_interval;
    uint64_t page_size;
    uint64_t promotions, demotions;
    struct moves moves;
    uint64_t remaps;          /* those of the demotions that copied nothing */
    uint64_t ping_pongs;      /* promotions of a page that had been promoted and demoted before */
    struct histogram batches; /* pages moved at one time */
    json_t *findings;         /* an object: what the policy decided for itself */
    json_t *notes;            /* an array of texts: what it assumed */
};

/* Does nothing to a zeroed one. */
void outcome_release(struct outcome *outcome);

#endif
