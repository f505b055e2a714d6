/* common/stats/estimate.h - a figure that is not certain. */
#ifndef COMMON_STATS_ESTIMATE_H
#define COMMON_STATS_ESTIMATE_H

/* A value and its 95% interval; all NAN if unknown. */
struct estimate {
    double value, low, high;
};

#endif
