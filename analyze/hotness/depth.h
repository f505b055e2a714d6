/* analyze/hotness/depth.h - hand the activity to everything that --depth adds. */
#ifndef ANALYZE_HOTNESS_DEPTH_H
#define ANALYZE_HOTNESS_DEPTH_H

#include "analyze/hotness/breakdown.h"
#include "analyze/hotness/churn.h"
#include "analyze/hotness/distributions.h"
#include "analyze/hotness/huge_pages.h"
#include "analyze/hotness/lru_curve.h"
#include "analyze/hotness/working_set.h"
#include "analyze/survey/survey.h"

struct depth {
    const struct survey *survey;
    struct distributions distributions;
    struct working_set working_set;
    struct churn *churn;
    bool has_huge_pages; /* pages are smaller than they */
    struct huge_pages huge_pages;
    struct breakdown breakdown;
    struct lru_curve lru_curve;
};

/* Comes between survey_take and survey_replay. The survey must outlive it. */
struct depth *depth_new(const struct survey *survey);

/* These three do nothing to NULL. `heat` has taken the same activity. */
void depth_take(struct depth *depth, const struct activity *activities, size_t count);
void depth_finish(struct depth *depth, const struct heat *heat);
void depth_free(struct depth *depth);

#endif
