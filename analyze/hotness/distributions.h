/* analyze/hotness/distributions.h - histograms of the usable samples, each counted once. */
#ifndef ANALYZE_HOTNESS_DISTRIBUTIONS_H
#define ANALYZE_HOTNESS_DISTRIBUTIONS_H

#include "analyze/hotness/heat.h"
#include "common/stats/histogram.h"

struct distributions {
    struct histogram samples_per_page; /* of the sampled pages */
    struct histogram latency;          /* of the samples that have one */
    struct histogram reuse_time;       /* since the page's last sample, unless it left between */
    uint64_t nr_deferred;              /* samples that give no reuse time: theirs is not kept */
    uint64_t *last_sampled;            /* by page: the time plus one, or 0 */
};

void distributions_init(struct distributions *distributions, uint32_t nr_pages);
void distributions_take(struct distributions *distributions, const struct activity *activities,
                        size_t count);

/* `heat` has taken the same activity. */
void distributions_finish(struct distributions *distributions, const struct heat *heat);

void distributions_release(struct distributions *distributions);

#endif
