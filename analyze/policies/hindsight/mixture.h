/* analyze/policies/hindsight/mixture.h - the blend of predictors that best foretells samples.
 */
#ifndef ANALYZE_POLICIES_HINDSIGHT_MIXTURE_H
#define ANALYZE_POLICIES_HINDSIGHT_MIXTURE_H

#include <stdint.h>

struct evidence {
    uint32_t nr_probes, nr_predictors;
    const float *counts; /* by probe: how many samples it stands for, which came together */
    /*
     * By predictor and then probe: the chance that it gave the probe. The first predictor is the
     * one to fall back on, and gives every probe some.
     */
    const float *chances;
};

/*
 * Writes weights that sum to 1 and make the probes likeliest. A predictor other than the first
 * gets none unless it helps by more than chance explains.
 */
void mixture_fit(const struct evidence *evidence, double *weights);

#endif
