/*
 * analyze/policies/hindsight/forecast.h - each page's expected cost in samples not studied.
 *
 * A forecast blends an even share with the shares seen under several poolings. The blend is the
 * one that best foretells each part of a window from all the other parts.
 */
#ifndef ANALYZE_POLICIES_HINDSIGHT_FORECAST_H
#define ANALYZE_POLICIES_HINDSIGHT_FORECAST_H

#include <jansson.h>

#include "analyze/policies/hindsight/draft.h"

/*
 * Adds the expected gains to the draft; for a fixed one they do not vary in time. Adds to the
 * findings `pooled_pages`, that of the heaviest term, `even_share`, and every term as `forecast`.
 */
void forecast_gains(struct draft *draft, json_t *findings);

#endif
