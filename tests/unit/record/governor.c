/* The governor, against a modelled workload whose true cost is added up here. */
#include "record/overhead/governor.h"

#include <math.h>

#include "common/base/units.h"
#include "tests/unit/unit.h"

#define TICK_NS (100 * NS_PER_MS)

struct load {
    double nr_cpus;
    double samples_per_s, touches_per_s; /* of CPU time, unthinned */
    double recorder_share;
};

/* Returns the share of the CPU time that went into samples and first touches. */
static double run(struct governor *governor, struct load load, uint32_t nr_ticks)
{
    struct spending spending = governor->last;
    const double cpu_s = load.nr_cpus * TICK_NS / NS_PER_S;
    double cost_ns = 0;

    for (uint32_t tick = 0; tick < nr_ticks; tick++) {
        const double samples = round(load.samples_per_s * cpu_s / pow(4, governor->rung));
        const double touches =
            round(load.touches_per_s * cpu_s / (governor->thins_touches ? 64 : 1));

        spending.elapsed_ns += TICK_NS;
        spending.workload_ns += (uint64_t)(cpu_s * NS_PER_S);
        spending.recorder_ns += (uint64_t)(load.recorder_share * TICK_NS);
        spending.nr_samples += (uint64_t)samples;
        spending.nr_touches += (uint64_t)touches;
        cost_ns += samples * governor->sample_ns + touches * governor->touch_ns;
        governor_update(governor, &spending);
    }
    return cost_ns / (cpu_s * nr_ticks * NS_PER_S);
}

static struct governor one_percent(void)
{
    return (struct governor){ .budget = 0.01, .sample_ns = 30000, .touch_ns = 500 };
}

TEST(most_of_the_budget_is_used_and_no_more)
{
    for (uint32_t nr_cpus = 1; nr_cpus <= 64; nr_cpus *= 8) {
        struct governor governor = one_percent();
        const double share = run(&governor, (struct load){ nr_cpus, 1000, 0, 0 }, 200);

        assert_float_equal(share, 0.0085, 0.0015);
    }
}

TEST(the_recorders_own_time_comes_out_of_the_budget)
{
    struct governor governor = one_percent();

    assert_float_equal(run(&governor, (struct load){ 1, 1000, 0, 0.004 }, 200), 0.005, 0.001);
}

TEST(sampling_that_fits_is_left_alone)
{
    struct governor governor = one_percent();

    assert_float_equal(run(&governor, (struct load){ 1, 100, 1000, 0 }, 50), 0.0035, 1e-6);
}

TEST(first_touches_are_thinned_only_while_they_storm)
{
    struct governor governor = one_percent();

    assert_true(run(&governor, (struct load){ 1, 1000, 200000, 0 }, 200) < 0.0105);
    run(&governor, (struct load){ 1, 1000, 0, 0 }, 1);
    assert_false(governor.thins_touches);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(most_of_the_budget_is_used_and_no_more),
        cmocka_unit_test(the_recorders_own_time_comes_out_of_the_budget),
        cmocka_unit_test(sampling_that_fits_is_left_alone),
        cmocka_unit_test(first_touches_are_thinned_only_while_they_storm),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
