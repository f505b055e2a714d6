/* replay/measure/ratio.h - a slowdown and its interval, from paired runs. */
#ifndef REPLAY_MEASURE_RATIO_H
#define REPLAY_MEASURE_RATIO_H

#include <stddef.h>

struct ratio {
    double slowdown, low, high; /* 0.05 is 5%; the interval is 95% */
};

/* The geometric mean of costs[i] / base[i], minus one. Takes two or more positive pairs. */
struct ratio ratio_of_pairs(const double *costs, const double *base, size_t count);

#endif
