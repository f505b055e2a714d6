/* common/stats/moments.h - the count, total, mean, deviation and maximum of a series of times. */
#ifndef COMMON_STATS_MOMENTS_H
#define COMMON_STATS_MOMENTS_H

#include <math.h>
#include <stdint.h>

/* Starts zeroed. */
struct moments {
    uint64_t count, total, max;
    double mean, squares; /* Welford's */
};

static inline void moments_add(struct moments *moments, uint64_t value)
{
    const double distance = (double)value - moments->mean;

    moments->count++;
    moments->total += value;
    moments->max = value > moments->max ? value : moments->max;
    moments->mean += distance / (double)moments->count;
    moments->squares += distance * ((double)value - moments->mean);
}

/* The population's. */
static inline double moments_deviation(const struct moments *moments)
{
    return moments->count ? sqrt(moments->squares / (double)moments->count) : NAN;
}

#endif
