#include "analyze/policies/hindsight/occupancy.h"

#include <glib.h>

void occupancy_init(struct occupancy *occupancy, uint32_t nr_slots)
{
    const uint32_t nr_leaves = UINT32_C(1) << g_bit_storage(nr_slots);

    *occupancy = (struct occupancy){ nr_leaves, g_new0(int32_t, 2 * (size_t)nr_leaves),
                                     g_new0(int32_t, 2 * (size_t)nr_leaves) };
}

void occupancy_release(struct occupancy *occupancy)
{
    g_free(occupancy->added);
    g_free(occupancy->peak);
}

static void add_to(struct occupancy *occupancy, uint32_t node, int32_t change)
{
    occupancy->added[node] += change;
    occupancy->peak[node] += change;
}

static void refresh(struct occupancy *occupancy, uint32_t node)
{
    int32_t *peak = occupancy->peak;

    peak[node] = occupancy->added[node] + MAX(peak[2 * node], peak[2 * node + 1]);
}

/* Both walks climb from the range's first and last leaf, and take in the siblings between them. */
void occupancy_add(struct occupancy *occupancy, uint32_t begin, uint32_t end, int32_t change)
{
    uint32_t left = occupancy->nr_leaves + begin, right = occupancy->nr_leaves + end - 1;

    if (begin >= end)
        return;
    add_to(occupancy, left, change);
    if (right != left)
        add_to(occupancy, right, change);
    for (; left > 1; left /= 2, right /= 2) {
        if (left / 2 != right / 2 && left % 2 == 0)
            add_to(occupancy, left + 1, change);
        if (left / 2 != right / 2 && right % 2 == 1)
            add_to(occupancy, right - 1, change);
        refresh(occupancy, left / 2);
        refresh(occupancy, right / 2);
    }
}

uint32_t occupancy_peak(const struct occupancy *occupancy, uint32_t begin, uint32_t end)
{
    uint32_t left = occupancy->nr_leaves + begin, right = occupancy->nr_leaves + end - 1;

    if (begin >= end)
        return 0;

    int32_t left_peak = occupancy->peak[left], right_peak = occupancy->peak[right];

    for (; left > 1; left /= 2, right /= 2) {
        if (left / 2 != right / 2 && left % 2 == 0)
            left_peak = MAX(left_peak, occupancy->peak[left + 1]);
        if (left / 2 != right / 2 && right % 2 == 1)
            right_peak = MAX(right_peak, occupancy->peak[right - 1]);
        left_peak += occupancy->added[left / 2];
        right_peak += occupancy->added[right / 2];
    }
    return (uint32_t)MAX(left_peak, right_peak);
}
