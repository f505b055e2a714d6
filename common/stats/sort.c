#include "common/stats/sort.h"

#include <glib.h>
#include <stdint.h>

enum {
    DIGIT_BITS = 11,
    NR_DIGITS = 1 << DIGIT_BITS
};

/* Rises with the value. */
static uint64_t key_of(double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof(bits));
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static void sort_by_digit(const double *from, size_t count, uint32_t shift, double *to)
{
    size_t next[NR_DIGITS + 1] = { 0 };

    for (size_t i = 0; i < count; i++)
        next[(key_of(from[i]) >> shift) % NR_DIGITS + 1]++;
    for (size_t digit = 1; digit < NR_DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[next[(key_of(from[i]) >> shift) % NR_DIGITS]++] = from[i];
}

/* Counts and their multiples differ in few bits, and only those are sorted by. */
void sort_reals(double *values, size_t count)
{
    g_autofree double *spare = g_new(double, count);
    double *from = values, *to = spare;
    uint64_t differing = 0;

    for (size_t i = 1; i < count; i++)
        differing |= key_of(values[i]) ^ key_of(values[0]);
    while (differing) {
        const uint32_t shift = (uint32_t)__builtin_ctzll(differing);
        double *const sorted = to;

        sort_by_digit(from, count, shift, sorted);
        differing &= ~((uint64_t)(NR_DIGITS - 1) << shift);
        to = from;
        from = sorted;
    }
    if (from != values)
        memcpy(values, from, count * sizeof(*values));
}
