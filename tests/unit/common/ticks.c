#include "common/trace/ticks.h"
#include "tests/unit/unit.h"

TEST(nanoseconds_are_those_of_a_division)
{
    static const uint64_t rates[] = { 1000, 32768, 999999999, 1000000000, 2596140000, INT64_MAX };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (size_t r = 0; r < G_N_ELEMENTS(rates); r++) {
        const struct tick_clock clock = tick_clock_of(77, rates[r]);

        for (uint32_t i = 0; i < 20000; i++) {
            const uint64_t any = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
            /* Whole seconds are where a product falls just short. */
            const uint64_t ticks = i % 2 ? any >> i % 64 : rates[r] * (i / 8) + i % 8 / 2 - 1;

            assert_int_equal(tick_clock_ns(clock, ticks + 77),
                             (uint64_t)((unsigned __int128)ticks * NS_PER_S / rates[r]));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nanoseconds_are_those_of_a_division),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
