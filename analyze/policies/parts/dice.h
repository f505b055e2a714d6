/* analyze/policies/parts/dice.h - random numbers, for models that draw hundreds of millions. */
#ifndef ANALYZE_POLICIES_PARTS_DICE_H
#define ANALYZE_POLICIES_PARTS_DICE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    NR_LAYERS = 256
};

struct dice {
    uint64_t state;
    /*
     * Marsaglia and Tsang's ziggurat: rectangles of equal area, stacked to cover exp(-x). The
     * lowest is wider than its share of the curve, to stand for the tail too.
     */
    double widths[NR_LAYERS + 1];
};

void dice_init(struct dice *dice, uint32_t seed);

/* For dice_exponential: a draw from the tail, and whether a point at a layer's edge is kept. */
double dice_tail(struct dice *dice);
bool dice_is_under_curve(struct dice *dice, uint32_t layer, double x);

/* Wang Yi's wyrand. */
static inline uint64_t dice_bits(struct dice *dice)
{
    const uint64_t count = dice->state += UINT64_C(0xa0761d6478bd642f);
    const __uint128_t product = (__uint128_t)count * (count ^ UINT64_C(0xe7037ed1a0b428db));

    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* Turns the upper bits into a number between 0 and 1, and neither of those. */
static inline double dice_fraction(uint64_t bits)
{
    return (double)(int64_t)(bits >> 11 | 1) * 0x1p-53;
}

static inline uint32_t dice_below(struct dice *dice, uint32_t limit)
{
    return (uint32_t)(dice_fraction(dice_bits(dice)) * limit);
}

/* Positive, with a mean of 1. */
static inline double dice_exponential(struct dice *dice)
{
    for (;;) {
        const uint64_t bits = dice_bits(dice);
        const uint32_t layer = bits % NR_LAYERS;
        const double x = dice_fraction(bits) * dice->widths[layer];

        if (__builtin_expect(x < dice->widths[layer + 1], 1))
            return x;
        if (layer == 0)
            return dice_tail(dice);
        if (dice_is_under_curve(dice, layer, x))
            return x;
    }
}

#endif
