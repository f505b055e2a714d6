#include "common/stats/histogram.h"

#include <float.h>
#include <glib.h>
#include <inttypes.h>
#include <math.h>

enum {
    STEP_BITS = 5,
    STEPS = 1 << STEP_BITS /* buckets to a doubling */
};

static uint32_t bit_length(uint64_t value)
{
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

static uint32_t bucket_of(uint64_t value)
{
    const uint32_t shift = bit_length(value | STEPS) - STEP_BITS - 1;

    return shift * STEPS + (uint32_t)(value >> shift);
}

static uint32_t width_shift(uint32_t bucket)
{
    return bucket < STEPS ? 0 : bucket / STEPS - 1;
}

static uint64_t lowest_in(uint32_t bucket)
{
    return (uint64_t)(bucket - width_shift(bucket) * STEPS) << width_shift(bucket);
}

static uint64_t highest_in(uint32_t bucket)
{
    return lowest_in(bucket) + ((UINT64_C(1) << width_shift(bucket)) - 1);
}

static void reserve(struct histogram *histogram, uint32_t bucket)
{
    if (bucket < histogram->nr_buckets)
        return;

    const uint32_t wanted = (bucket / STEPS + 1) * STEPS;

    histogram->buckets = g_renew(uint64_t, histogram->buckets, wanted);
    while (histogram->nr_buckets < wanted)
        histogram->buckets[histogram->nr_buckets++] = 0;
}

static void widen(struct histogram *histogram, uint64_t min, uint64_t max, uint64_t count)
{
    histogram->min = histogram->count ? MIN(histogram->min, min) : min;
    histogram->max = MAX(histogram->max, max);
    histogram->count += count;
}

void histogram_add(struct histogram *histogram, uint64_t value, uint64_t count)
{
    const uint32_t bucket = bucket_of(value);

    if (!count)
        return;
    reserve(histogram, bucket);
    histogram->buckets[bucket] += count;
    widen(histogram, value, value, count);
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    if (!from->count)
        return;
    reserve(into, from->nr_buckets - 1);
    for (uint32_t bucket = 0; bucket < from->nr_buckets; bucket++)
        into->buckets[bucket] += from->buckets[bucket];
    widen(into, from->min, from->max, from->count);
}

double histogram_percentile(const struct histogram *histogram, double rank)
{
    /* The product may be rounded to just above a whole number, as 0.07 * 100 is. */
    const double position = ceil(rank * (double)histogram->count * (1 - 2 * DBL_EPSILON));
    uint64_t seen = 0;

    if (!histogram->count)
        return NAN;
    if (position <= 1)
        return (double)histogram->min;
    if (position >= (double)histogram->count)
        return (double)histogram->max;
    for (uint32_t bucket = 0;; bucket++) {
        seen += histogram->buckets[bucket];
        if ((double)seen >= position) {
            const uint64_t low = MAX(lowest_in(bucket), histogram->min);
            const uint64_t middle = low + (MIN(highest_in(bucket), histogram->max) - low) / 2;

            return (double)middle;
        }
    }
}

void histogram_powers(const struct histogram *histogram, uint64_t counts[HISTOGRAM_POWERS])
{
    memset(counts, 0, HISTOGRAM_POWERS * sizeof(*counts));
    for (uint32_t bucket = 0; bucket < histogram->nr_buckets; bucket++)
        counts[bit_length(lowest_in(bucket))] += histogram->buckets[bucket];
}

/* jansson's integers are signed. */
static json_t *number_json(uint64_t value)
{
    return value <= INT64_MAX ? json_integer((json_int_t)value) : json_sprintf("%" PRIu64, value);
}

static void append_range(json_t *list, uint64_t lowest, uint64_t highest, uint64_t count)
{
    if (count)
        json_array_append_new(list, json_pack("[ooo]", number_json(lowest), number_json(highest),
                                              number_json(count)));
}

static json_t *percentile_json(const struct histogram *histogram, double rank)
{
    const double value = histogram_percentile(histogram, rank);

    if (isnan(value))
        return json_null();
    return number_json(value < 0x1p64 ? (uint64_t)value : UINT64_MAX);
}

json_t *histogram_to_json(const struct histogram *histogram)
{
    json_t *buckets = json_array(), *powers = json_array();
    uint64_t counts[HISTOGRAM_POWERS];

    for (uint32_t bucket = 0; bucket < histogram->nr_buckets; bucket++)
        append_range(buckets, lowest_in(bucket), highest_in(bucket), histogram->buckets[bucket]);
    histogram_powers(histogram, counts);
    append_range(powers, 0, 0, counts[0]);
    for (uint32_t bits = 1; bits < HISTOGRAM_POWERS; bits++)
        append_range(powers, UINT64_C(1) << (bits - 1), UINT64_MAX >> (64 - bits), counts[bits]);

    /* clang-format off */
    return json_pack("{so so so sf s{so so so so} so so}",
        "count", number_json(histogram->count),
        "min", histogram->count ? number_json(histogram->min) : json_null(),
        "max", histogram->count ? number_json(histogram->max) : json_null(),
        "relative_error", HISTOGRAM_RELATIVE_ERROR,
        "percentiles",
            "p50", percentile_json(histogram, 0.5),
            "p90", percentile_json(histogram, 0.9),
            "p99", percentile_json(histogram, 0.99),
            "p99_9", percentile_json(histogram, 0.999),
        "buckets", buckets,
        "powers_of_two", powers);
    /* clang-format on */
}

void histogram_release(struct histogram *histogram)
{
    g_free(histogram->buckets);
    *histogram = (struct histogram){ 0 };
}
