/*
 * analyze/hotness/huge_pages.h - how much of each aligned 2 MiB is hot.
 *
 * Counting the sampled pages would make every thinly sampled frame look sparse. But if two samples
 * of a frame meet on one page with chance 1/N, it is as concentrated as N evenly used pages,
 * however few the samples. Only pairs from different folds count, so a burst does not meet itself.
 */
#ifndef ANALYZE_HOTNESS_HUGE_PAGES_H
#define ANALYZE_HOTNESS_HUGE_PAGES_H

#include "analyze/hotness/heat.h"

enum {
    NR_FRACTION_BINS = 6
};

/* The judged frames whose hot fraction is above the last bin's `up_to`, and not above this. */
struct fraction_bin {
    double up_to;
    uint64_t frames;
    double weight;
};

struct frame {
    uint64_t samples[NR_FOLDS]; /* scored */
};

struct huge_pages {
    uint32_t *frame_of; /* by page */
    struct frame *frames;

    /* Set by huge_pages_finish. */
    uint64_t nr_sampled, nr_judged;
    double judged_weight;
    double hot_fraction; /* the judged frames' mean, by weight; NAN if there are none */
    struct fraction_bin bins[NR_FRACTION_BINS];
};

/* The pages are sorted, and smaller than a frame. */
void huge_pages_init(struct huge_pages *huge, const struct pages *pages);
void huge_pages_take(struct huge_pages *huge, const struct activity *activities, size_t count);

/* `heat` has taken the same activity. */
void huge_pages_finish(struct huge_pages *huge, const struct heat *heat);

/* Does nothing to zeroed ones. */
void huge_pages_release(struct huge_pages *huge);

#endif
