/* analyze/hotness/working_set.h - the pages resident and in use in each slice of time. */
#ifndef ANALYZE_HOTNESS_WORKING_SET_H
#define ANALYZE_HOTNESS_WORKING_SET_H

#include "analyze/hotness/slicing.h"
#include "analyze/memory/activity.h"

struct working_slice {
    uint64_t peak_resident; /* that outlasted its instant, as all that a scan confirms does */
    uint64_t peak_touched;  /* with the pages that no scan confirmed */
    uint64_t samples;       /* scored */
    uint64_t sampled, sampled_once, sampled_twice;
};

struct page_sightings {
    uint8_t slice; /* of the last */
    uint8_t count; /* in that slice, up to 3 */
};

/* Sizes are in pages. */
struct working_set {
    struct slicing slicing;
    struct working_slice slices[MOST_SLICES];
    uint32_t current;
    uint64_t time, resident;
    struct page_sightings *by_page;
};

void working_set_init(struct working_set *set, uint32_t nr_pages, struct slicing slicing);
void working_set_take(struct working_set *set, const struct activity *activities, size_t count);
void working_set_finish(struct working_set *set);
void working_set_release(struct working_set *set);

/* Estimates the share of the slice's accesses that went to pages without a sample in it. */
double working_slice_unseen_share(const struct working_slice *slice);

/* Estimates the pages accessed, erring low if some are rarely used. NAN if the slice is thin. */
double working_slice_estimate(const struct working_slice *slice);

#endif
