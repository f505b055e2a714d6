#include "common/base/clock.h"
#include "common/perf/clock.h"
#include "tests/unit/unit.h"

/* A multiplier of 3 << 29 over a shift of 31 is three quarters, and overflows 64 bits on the way.
 */
TEST(the_offset_carries_perfs_time_to_ours)
{
    const struct perf_event_mmap_page control = { .cap_user_time_zero = 1,
                                                  .time_zero = 1000 * NS_PER_S,
                                                  .time_mult = 3U << 29,
                                                  .time_shift = 31 };
    const uint64_t first_tsc = __builtin_ia32_rdtsc();
    const uint64_t first_ns = clock_now();
    uint64_t offset = 0;

    assert_true(perf_clock_offset(&control, &offset));

    const uint64_t last_ns = clock_now();
    const uint64_t last_tsc = __builtin_ia32_rdtsc();

    assert_true((int64_t)(control.time_zero + first_tsc * 3 / 4 + offset - last_ns) <= 0);
    assert_true((int64_t)(control.time_zero + last_tsc * 3 / 4 + offset - first_ns) >= 0);
}

TEST(an_unpublished_or_changing_clock_gives_none)
{
    uint64_t offset = 7;

    assert_false(perf_clock_offset(&(struct perf_event_mmap_page){ .time_mult = 1 }, &offset));
    assert_false(perf_clock_offset(
        &(struct perf_event_mmap_page){ .lock = 1, .cap_user_time_zero = 1 }, &offset));
    assert_int_equal(offset, 7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_offset_carries_perfs_time_to_ours),
        cmocka_unit_test(an_unpublished_or_changing_clock_gives_none),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
