#include "analyze/policies/hindsight/occupancy.h"
#include "tests/unit/unit.h"

enum {
    MAX_SLOTS = 40
};

TEST(peaks_are_those_of_a_plain_array)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (gint32 nr_slots = 1; nr_slots <= MAX_SLOTS; nr_slots++) {
        uint32_t held[MAX_SLOTS] = { 0 };
        struct occupancy occupancy;

        occupancy_init(&occupancy, (uint32_t)nr_slots);
        for (uint32_t round = 0; round < 500; round++) {
            const uint32_t begin = (uint32_t)g_rand_int_range(random, 0, nr_slots);
            const uint32_t end = (uint32_t)g_rand_int_range(random, (gint32)begin, nr_slots + 1);
            uint32_t peak = 0, least = UINT32_MAX;

            for (uint32_t slot = begin; slot < end; slot++) {
                peak = MAX(peak, held[slot]);
                least = MIN(least, held[slot]);
            }
            assert_int_equal(occupancy_peak(&occupancy, begin, end), peak);

            const int32_t change = least && g_rand_boolean(random) ? -1 : 1;

            occupancy_add(&occupancy, begin, end, change);
            for (uint32_t slot = begin; slot < end; slot++)
                held[slot] += (uint32_t)change;
        }
        occupancy_release(&occupancy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(peaks_are_those_of_a_plain_array),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
