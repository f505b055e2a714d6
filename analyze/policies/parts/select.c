#include "analyze/policies/parts/select.h"

#include "common/base/hash.h"

uint64_t select_rank(uint64_t *values, uint32_t count, uint32_t rank)
{
    int64_t low = 0, high = (int64_t)count - 1;

    /* The pivots are scattered, so that no ordinary order of the values takes quadratic time. */
    for (uint32_t scatter = GOLDEN_32; low < high; scatter += GOLDEN_32) {
        const uint64_t pivot = values[low + ((high - low + 1) * scatter >> 32)];
        int64_t up = low, down = high;

        while (up <= down) {
            while (values[up] < pivot)
                up++;
            while (values[down] > pivot)
                down--;
            if (up > down)
                break;

            const uint64_t value = values[up];

            values[up++] = values[down];
            values[down--] = value;
        }
        if (down < rank)
            low = up;
        if (rank < up)
            high = down;
    }
    return values[rank];
}
