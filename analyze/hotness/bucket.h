/* analyze/hotness/bucket.h - rank by heat without sorting. */
#ifndef ANALYZE_HOTNESS_BUCKET_H
#define ANALYZE_HOTNESS_BUCKET_H

#include <stdint.h>
#include <string.h>

enum {
    BUCKET_SHIFT = 19, /* keeps four bits of a float's mantissa: 16 buckets to a doubling */
    NR_BUCKETS = 1 << (31 - BUCKET_SHIFT)
};

/* They rise with a heat that is not negative. */
static inline uint32_t bits_of_heat(float heat)
{
    uint32_t bits;

    memcpy(&bits, &heat, sizeof(bits));
    return bits;
}

/* Rises likewise; 0 for none. */
static inline uint16_t bucket_of(float heat)
{
    return (uint16_t)((bits_of_heat(heat) >> BUCKET_SHIFT) % NR_BUCKETS);
}

#endif
