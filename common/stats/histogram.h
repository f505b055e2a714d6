/*
 * common/stats/histogram.h - mergeable histograms of 64-bit values.
 *
 * Values below 64 have a bucket each. Above that, every doubling is cut into 32 equal buckets.
 * The bounds are fixed, so merging loses nothing.
 */
#ifndef COMMON_STATS_HISTOGRAM_H
#define COMMON_STATS_HISTOGRAM_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* The most that a percentile differs from the exact one, as a share of that. */
#define HISTOGRAM_RELATIVE_ERROR (1.0 / 64)

enum {
    HISTOGRAM_POWERS = 65
};

/* Starts zeroed, and grows with its largest value to 15 KiB at most. */
struct histogram {
    uint64_t count;
    uint64_t min, max; /* exact; they hold once count is not 0 */
    uint64_t *buckets;
    uint32_t nr_buckets;
};

/* Adds the value `count` times, which may be none. */
void histogram_add(struct histogram *histogram, uint64_t value, uint64_t count);

void histogram_merge(struct histogram *into, const struct histogram *from);

/*
 * Returns the least value that a share `rank` (0 to 1) of the values do not exceed, within the
 * relative error; NAN if there are none.
 */
double histogram_percentile(const struct histogram *histogram, double rank);

/* counts[0] is of zeros, and counts[N] of the values from 2^(N-1) to 2^N - 1. */
void histogram_powers(const struct histogram *histogram, uint64_t counts[HISTOGRAM_POWERS]);

/*
 * Returns count, min, max, relative_error, percentiles (p50, p90, p99, p99_9), and two lists of
 * [lowest, highest, count] without the empty ones: buckets and powers_of_two. What an empty
 * histogram lacks is null. A number from 2^63 up is a decimal string.
 */
json_t *histogram_to_json(const struct histogram *histogram);

/* Leaves it empty and usable. */
void histogram_release(struct histogram *histogram);

#endif
