/* When steps fall due, on made-up clocks. */
#include "replay/pacer.h"
#include "tests/unit/replay/scene.h"

#define STEPS "page-size 4K\ncapacity 1M\nstep wall=10ms cpu=40ms\nstep wall=500ms"

static struct progress at(uint64_t wall_ms, uint64_t cpu_ms)
{
    return (struct progress){ wall_ms * NS_PER_MS, cpu_ms * NS_PER_MS };
}

TEST(a_step_without_cpu_time_goes_by_the_wall)
{
    struct scene scene;
    struct pacer pacer = { &scene.schedule, PACE_CPU, .nr_cpus = 4 };
    uint32_t step = 0;

    scene_init(&scene, STEPS);
    assert_false(pacer_take(&pacer, at(100, 8), &step));
    /* Four CPUs could use the missing 32 ms in 8. */
    assert_int_equal(pacer_pause(&pacer, at(100, 8)), 8 * NS_PER_MS);
    assert_true(pacer_take(&pacer, at(200, 43), &step));
    assert_false(pacer_take(&pacer, at(200, 900), &step));
    assert_int_equal(pacer_pause(&pacer, at(200, 900)), 300 * NS_PER_MS);
    assert_true(pacer_take(&pacer, at(500, 900), &step));
    assert_int_equal(step, 1);
    assert_int_equal(pacer_pause(&pacer, at(500, 900)), UINT64_MAX);
    assert_int_equal(pacer.nr_taken_by_cpu, 1);
    assert_int_equal(pacer.largest_lag_ns, 3 * NS_PER_MS);
    scene_release(&scene);
}

TEST(wall_pace_ignores_cpu_time)
{
    struct scene scene;
    struct pacer pacer = { &scene.schedule, PACE_WALL, .nr_cpus = 1 };
    uint32_t step;

    scene_init(&scene, STEPS);
    assert_false(pacer_take(&pacer, at(9, 900), &step));
    assert_true(pacer_take(&pacer, at(10, 0), &step));
    scene_release(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_without_cpu_time_goes_by_the_wall),
        cmocka_unit_test(wall_pace_ignores_cpu_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
