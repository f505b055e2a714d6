#include "analyze/policies/parts/radix_sort.h"

#include <string.h>

enum {
    DIGIT_BITS = 8,
    NR_DIGITS = 1 << DIGIT_BITS,
    /* Fewer values do not repay the passes over the digits. */
    FEWEST_FOR_RADIX = 64
};

static void insertion_sort(const uint64_t *values, uint32_t count, uint64_t *sorted)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t at = i;

        for (; at && sorted[at - 1] > values[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = values[i];
    }
}

/* Takes the two halves abreast, so that a run of equal digits waits less for its counter. */
static void distribute(const uint64_t *from, uint32_t count, uint32_t shift, uint64_t *to)
{
    const uint32_t half = count / 2;
    const uint64_t *second = from + half;
    uint32_t starts[NR_DIGITS][2] = { 0 }, total = 0;

    for (uint32_t i = 0; i < half; i++) {
        starts[(from[i] >> shift) % NR_DIGITS][0]++;
        starts[(second[i] >> shift) % NR_DIGITS][1]++;
    }
    starts[(from[count - 1] >> shift) % NR_DIGITS][1] += count % 2;
    for (uint32_t digit = 0; digit < NR_DIGITS; digit++) {
        const uint32_t in_first = starts[digit][0], in_second = starts[digit][1];

        starts[digit][0] = total;
        starts[digit][1] = total + in_first;
        total += in_first + in_second;
    }
    for (uint32_t i = 0; i < half; i++) {
        const uint64_t a = from[i], b = second[i];

        to[starts[(a >> shift) % NR_DIGITS][0]++] = a;
        to[starts[(b >> shift) % NR_DIGITS][1]++] = b;
    }
    if (count % 2)
        to[starts[(from[count - 1] >> shift) % NR_DIGITS][1]] = from[count - 1];
}

void radix_sort(uint64_t *values, uint32_t count, uint32_t nr_ordered_bits, uint64_t *sorted)
{
    uint64_t *from = values, *to = sorted, differing = 0;

    if (count < FEWEST_FOR_RADIX) {
        insertion_sort(values, count, sorted);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        differing |= values[i] ^ values[0];
    for (uint32_t shift = nr_ordered_bits; shift < 64; shift += DIGIT_BITS) {
        uint64_t *emptied = from;

        if ((differing >> shift) % NR_DIGITS == 0)
            continue;
        distribute(from, count, shift, to);
        from = to;
        to = emptied;
    }
    if (from != sorted)
        memcpy(sorted, from, count * sizeof(*sorted));
}
