/* The workload is this process, and sample times are chosen, so nothing waits. */
#include "tests/unit/unit.h"

#include <unistd.h>

#include "common/base/clock.h"
#include "common/target/scan.h"
#include "record/sources/workload_memory.h"

static bool is_steady(struct workload_memory *memory, const struct space *space, uint64_t time,
                      const volatile uint64_t *variable)
{
    const struct live_memory *live = workload_memory_at(memory, space, time);
    uint64_t value;

    if (!live->read_steady(live->context, (uintptr_t)variable, sizeof(*variable), &value))
        return false;
    assert_int_equal(value, *variable);
    return true;
}

TEST(a_value_counts_only_between_two_equal_readings)
{
    struct observation seen = { .kind = OBSERVED_SCAN,
                                .pid = (uint32_t)getpid(),
                                .scan = scan_new() };
    struct workload_memory *memory = workload_memory_new();
    volatile uint64_t variable = 1;
    struct spaces spaces;

    spaces_init(&spaces, false);
    spaces_observe(&spaces, &seen);

    const struct space *space = spaces_find(&spaces, seen.pid);
    const uint64_t before_reading = clock_now() - 1;

    assert_false(is_steady(memory, space, before_reading, &variable));
    assert_false(is_steady(memory, space, before_reading, &variable));

    const uint64_t before_change = clock_now();

    assert_true(is_steady(memory, space, before_change, &variable));
    variable = 2;
    assert_false(is_steady(memory, space, before_change, &variable));
    assert_false(is_steady(memory, space, before_change + NS_PER_MS, &variable));
    assert_true(is_steady(memory, space, clock_now() + NS_PER_S, &variable));

    const struct live_memory *live = workload_memory_at(memory, space, clock_now());

    assert_false(live->read(live->context, 0, sizeof(uint64_t), &(uint64_t){ 0 }));

    workload_memory_free(memory);
    observation_clear(&seen);
    spaces_release(&spaces);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_counts_only_between_two_equal_readings),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
