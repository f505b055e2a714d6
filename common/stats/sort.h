/* common/stats/sort.h - sort many numbers in linear time. */
#ifndef COMMON_STATS_SORT_H
#define COMMON_STATS_SORT_H

#include <stddef.h>

/* Rising. None may be NaN. */
void sort_reals(double *values, size_t count);

#endif
