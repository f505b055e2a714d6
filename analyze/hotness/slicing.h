/* analyze/hotness/slicing.h - cut a run into slices of equal time. */
#ifndef ANALYZE_HOTNESS_SLICING_H
#define ANALYZE_HOTNESS_SLICING_H

#include <glib.h>
#include <stdint.h>

enum {
    SAMPLES_PER_SLICE = 5000,
    FEWEST_SLICES = 4,
    MOST_SLICES = 20,
    MIN_SLICE_SAMPLES = 100 /* to estimate anything from */
};

struct slicing {
    uint64_t length;
    uint32_t count; /* from 1 to MOST_SLICES */
};

static inline struct slicing slicing_of(uint64_t end, uint64_t nr_samples)
{
    const uint64_t wanted = CLAMP(nr_samples / SAMPLES_PER_SLICE, FEWEST_SLICES, MOST_SLICES);
    const uint64_t length = end / wanted + 1;

    return (struct slicing){ length, (uint32_t)(end / length + 1) };
}

static inline uint32_t slice_at(struct slicing slicing, uint64_t time)
{
    return (uint32_t)MIN(time / slicing.length, slicing.count - 1);
}

/* The same without dividing, for a time that is not before the slice `from`. */
static inline uint32_t slice_from(struct slicing slicing, uint32_t from, uint64_t time)
{
    return time - from * slicing.length < slicing.length ? from : slice_at(slicing, time);
}

#endif
