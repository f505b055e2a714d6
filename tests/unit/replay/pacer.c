/* When steps fall due, on made-up clocks. */
#include "replay/pace/pacer.h"
#include "common/base/index.h"
#include "tests/unit/replay/scene.h"

#define HEAD "page-size 4K\ncapacity 1M\nregion a size=1M\n"
#define STEPS HEAD "step wall=10ms cpu=40ms instructions=1000\nstep wall=500ms"
#define ANCHORED                                                                                   \
    HEAD "mapped a cpu=1s\ntouched a 0 cpu=2s\nstep wall=0 cpu=1100ms\nstep wall=0 cpu=2100ms"

static struct scene scene;
static struct pacer pacer;

static void begin(const char *lines, enum pace pace, double speed)
{
    scene_init(&scene, lines);
    pacer = (struct pacer){ &scene.schedule, pace, .nr_cpus = 4, .speed = speed };
}

static struct progress at(uint64_t wall_ms, uint64_t cpu_ms)
{
    return (struct progress){ wall_ms * NS_PER_MS, cpu_ms * NS_PER_MS, 0 };
}

static bool takes(struct progress now)
{
    uint32_t step;

    return pacer_take(&pacer, now, &step);
}

/* Looks every millisecond, and returns the CPU time at which the next step is taken. */
static uint64_t run_from(uint64_t cpu_ms, const uint64_t anchors_at_ms[2])
{
    for (;; cpu_ms++) {
        uint32_t first, end, reached = NO_INDEX;

        pacer_window(&pacer, at(0, cpu_ms), &first, &end);
        for (uint32_t i = first; i < MIN(end, 2); i++)
            reached = cpu_ms >= anchors_at_ms[i] ? i : reached;
        pacer_look(&pacer, at(0, cpu_ms), reached);
        if (takes(at(0, cpu_ms)))
            return cpu_ms;
    }
}

static void assert_steps_at(const uint64_t anchors_at_ms[2], uint64_t first_ms, uint64_t second_ms)
{
    begin(ANCHORED, PACE_CPU, 1);

    const uint64_t taken = run_from(0, anchors_at_ms);

    assert_in_range(taken, first_ms - 1, first_ms);
    assert_in_range(run_from(taken, anchors_at_ms), second_ms - 1, second_ms);
    scene_release(&scene);
}

TEST(a_step_without_cpu_time_goes_by_the_wall)
{
    begin(STEPS, PACE_CPU, 1);
    assert_false(takes(at(100, 8)));
    /* Four CPUs could use the missing 32 ms in 8. */
    assert_int_equal(pacer_pause(&pacer, at(100, 8)), 8 * NS_PER_MS);
    assert_true(takes(at(200, 43)));
    assert_false(takes(at(200, 900)));
    assert_int_equal(pacer_pause(&pacer, at(200, 900)), 300 * NS_PER_MS);
    assert_true(takes(at(500, 900)));
    assert_int_equal(pacer_pause(&pacer, at(500, 900)), UINT64_MAX);
    assert_int_equal(pacer.nr_taken_by_wall, 1);
    assert_int_equal(pacer.lag.max, 3 * NS_PER_MS);
    scene_release(&scene);
}

TEST(wall_pace_ignores_cpu_time)
{
    begin(STEPS, PACE_WALL, 1);
    assert_false(takes(at(9, 900)));
    assert_true(takes(at(10, 0)));
    scene_release(&scene);
}

TEST(instructions_ignore_both_times_and_their_lag_is_a_time)
{
    begin(STEPS, PACE_INSTRUCTIONS, 1);
    assert_false(takes((struct progress){ NS_PER_S, NS_PER_S, 999 }));
    assert_true(takes((struct progress){ 0, 5000, 1250 }));
    assert_int_equal(pacer.lag.max, 1000);
    scene_release(&scene);
}

TEST(half_speed_doubles_the_times)
{
    begin(STEPS, PACE_CPU, 0.5);
    assert_false(takes(at(0, 79)));
    assert_true(takes(at(0, 80)));
    assert_false(takes(at(999, 80)));
    assert_true(takes(at(1000, 80)));
    scene_release(&scene);
}

TEST(steps_keep_their_distance_from_early_and_late_anchors)
{
    assert_steps_at((uint64_t[]){ 600, 1100 }, 700, 1200);
    assert_steps_at((uint64_t[]){ 2000, 4000 }, 2100, 4100);
}

TEST(only_the_first_of_the_anchors_that_never_come_is_waited_for)
{
    assert_steps_at((uint64_t[]){ UINT64_MAX, UINT64_MAX }, 3050, 3050);
}

TEST(a_later_anchor_stands_in_for_one_that_never_comes)
{
    assert_steps_at((uint64_t[]){ UINT64_MAX, 2000 }, 2000, 2100);
}

TEST(anchors_that_come_at_once_hasten_the_steps_only_fourfold)
{
    /* Each is believed after (1000 - 50) / 4 ms, and each step is 100 ms after its anchor. */
    assert_steps_at((uint64_t[]){ 0, 0 }, 338, 576);
}

TEST(drift_counts_from_the_last_anchor)
{
    struct last_stretch last;

    begin("recorded-cpu 5s\n" ANCHORED "\nstep wall=0 cpu=4600ms\nstep wall=1s", PACE_CPU, 1);
    pacer_look(&pacer, at(0, 5000), NO_INDEX);
    pacer_look(&pacer, at(0, 5000), 1);
    /* 3 s were left, 2.6 s of them to the last step. It may be off by 1.3 s: a factor of two. */
    assert_true(pacer_has_drifted(&pacer, at(0, 6499), &last));
    assert_false(pacer_has_drifted(&pacer, at(0, 6501), &last));
    assert_false(pacer_has_drifted(&pacer, at(0, 10999), &last));
    assert_true(pacer_has_drifted(&pacer, at(0, 11001), &last));
    assert_int_equal(last.recorded_ns, 3000 * NS_PER_MS);
    assert_int_equal(last.taken_ns, 6001 * NS_PER_MS);
    scene_release(&scene);
}

TEST(drift_after_the_last_step_does_no_harm)
{
    struct last_stretch last;

    begin("recorded-cpu 100s\n" ANCHORED, PACE_CPU, 1);
    assert_false(pacer_has_drifted(&pacer, at(0, 10000), &last));
    assert_false(pacer_has_drifted(&pacer, at(0, 1000000), &last));
    scene_release(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_without_cpu_time_goes_by_the_wall),
        cmocka_unit_test(wall_pace_ignores_cpu_time),
        cmocka_unit_test(instructions_ignore_both_times_and_their_lag_is_a_time),
        cmocka_unit_test(half_speed_doubles_the_times),
        cmocka_unit_test(steps_keep_their_distance_from_early_and_late_anchors),
        cmocka_unit_test(only_the_first_of_the_anchors_that_never_come_is_waited_for),
        cmocka_unit_test(a_later_anchor_stands_in_for_one_that_never_comes),
        cmocka_unit_test(anchors_that_come_at_once_hasten_the_steps_only_fourfold),
        cmocka_unit_test(drift_counts_from_the_last_anchor),
        cmocka_unit_test(drift_after_the_last_step_does_no_harm),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
