/* analyze/survey/latencies.h - the latency of the usable samples, by what served them. */
#ifndef ANALYZE_SURVEY_LATENCIES_H
#define ANALYZE_SURVEY_LATENCIES_H

#include "common/events/samples.h"
#include "common/stats/histogram.h"

enum served_by {
    SERVED_BY_L1,
    SERVED_BY_FILL_BUFFER,
    SERVED_BY_L2,
    SERVED_BY_L3,
    SERVED_BY_OTHER_CACHE,
    SERVED_BY_DRAM,
    SERVED_BY_REMOTE_DRAM,
    SERVED_BY_CXL_OR_PMEM,
    SERVED_BY_UNKNOWN,
    NR_SERVERS
};

/* Starts zeroed. */
struct latencies {
    struct histogram by_source[NR_SERVERS];
};

/* Leaves out a sample without a latency. */
void latencies_add(struct latencies *latencies, const struct samples *samples, size_t index);

/* Returns [{source, index, histogram}], nearest first, without the sources that served nothing. */
json_t *latencies_json(const struct latencies *latencies);

void latencies_release(struct latencies *latencies);

#endif
