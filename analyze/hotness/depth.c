#include "analyze/hotness/depth.h"

#include "common/base/units.h"

struct depth *depth_new(const struct survey *survey)
{
    const uint32_t nr_pages = survey->pages.index.count;
    const struct slicing slicing = slicing_of(survey->census.end, survey->weighing.scored.count);
    struct depth *depth = g_new0(struct depth, 1);

    depth->survey = survey;
    distributions_init(&depth->distributions, nr_pages);
    working_set_init(&depth->working_set, nr_pages, slicing);
    depth->churn = churn_new(nr_pages, slicing);
    depth->has_huge_pages = survey_page_size(survey) < HUGE_PAGE_SIZE;
    if (depth->has_huge_pages)
        huge_pages_init(&depth->huge_pages, &survey->pages);
    breakdown_init(&depth->breakdown, &survey->pages, &survey->places);
    lru_curve_init(&depth->lru_curve, nr_pages);
    return depth;
}

void depth_take(struct depth *depth, const struct activity *activities, size_t count)
{
    if (!depth)
        return;
    distributions_take(&depth->distributions, activities, count);
    working_set_take(&depth->working_set, activities, count);
    churn_take(depth->churn, activities, count);
    if (depth->has_huge_pages)
        huge_pages_take(&depth->huge_pages, activities, count);
    breakdown_take(&depth->breakdown, activities, count);
    lru_curve_take(&depth->lru_curve, activities, count);
}

void depth_finish(struct depth *depth, const struct heat *heat)
{
    if (!depth)
        return;
    distributions_finish(&depth->distributions, heat);
    working_set_finish(&depth->working_set);
    churn_finish(depth->churn);
    if (depth->has_huge_pages)
        huge_pages_finish(&depth->huge_pages, heat);
    lru_curve_finish(&depth->lru_curve);
}

void depth_free(struct depth *depth)
{
    if (!depth)
        return;
    distributions_release(&depth->distributions);
    working_set_release(&depth->working_set);
    churn_free(depth->churn);
    huge_pages_release(&depth->huge_pages);
    breakdown_release(&depth->breakdown);
    lru_curve_release(&depth->lru_curve);
    g_free(depth);
}
