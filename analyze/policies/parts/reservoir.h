/*
 * analyze/policies/parts/reservoir.h - a uniform sample of a stream of values.
 *
 * It draws how many offers to pass over, so most offers cost a subtraction. Each value is kept
 * with the same chance as under Algorithm R.
 */
#ifndef ANALYZE_POLICIES_PARTS_RESERVOIR_H
#define ANALYZE_POLICIES_PARTS_RESERVOIR_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct reservoir {
    GArray *values; /* uint64_t */
    uint32_t size;
    GRand *random;
    double chance; /* that an offer is kept */
    uint64_t skip; /* offers to pass over before the next is kept */
};

/* `random` outlives the reservoir. */
void reservoir_init(struct reservoir *reservoir, uint32_t size, GRand *random);
void reservoir_release(struct reservoir *reservoir);

/* Offers the `count` values from `first` on, `step` apart. Returns whether any was kept. */
bool reservoir_offer(struct reservoir *reservoir, uint64_t first, uint64_t step, uint64_t count);

#endif
