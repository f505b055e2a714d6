#include "tests/unit/unit.h"

#include <math.h>

#include "analyze/cost/counter_model.h"

/* Unlike assert_float_equal, fails for a NAN. */
#define assert_near(value, expected) assert_true(fabs((value) - (expected)) < 1e-9)

static const struct counter_model model = {
    .range = { 100, 200, .max_cycles_per_s = 8e9, .max_slowdown = 1 },
    .fits = {
        [TERMS_STALLS] = { true, { 1, 2, 0.5, 0.01 }, { .spread = 0.5 } },
        [TERMS_MISSES_MLP] = { true, { 400 }, { .spread = 2 } },
        [TERMS_MISS_RATE] = { true, { 3 }, { .spread = 2 } },
    },
};

/* 4 GHz in all, MLP 4, reads of 200 cycles: the terms give 0.2 + 0.1 + 0.1 + 0.1. */
static struct counter_totals lasting(double seconds)
{
    const double cycles = 4e9 * seconds;

    return (struct counter_totals){
        .seconds = seconds,
        .count = {
            [COUNTER_CYCLES] = cycles,
            [COUNTER_LLC_MISSES] = 0.0025 * cycles,
            [COUNTER_STALLS_L3_MISS] = 0.2 * cycles,
            [COUNTER_STALLS_L2_MISS] = 0.25 * cycles,
            [COUNTER_STALLS_L1D_MISS] = 0.3 * cycles,
            [COUNTER_BOUND_ON_STORES] = 0.05 * cycles,
            [COUNTER_ORO_DEMAND_RD] = 2 * cycles,
            [COUNTER_ORO_CYCLES_WITH_DEMAND_RD] = 0.5 * cycles,
            [COUNTER_OFFCORE_DEMAND_RD] = 0.01 * cycles,
        },
    };
}

static struct counter_prediction predict(struct counter_totals totals)
{
    return counter_model_predict(&model, &totals, 100, 200);
}

TEST(mlp_and_aol_follow_their_definitions)
{
    const struct counter_totals totals = lasting(1), unknown = counters_unknown();

    assert_near(counters_mlp(&totals), 4);
    assert_near(counters_read_latency(&totals), 200);
    assert_near(counters_aol(&totals), 50);
    assert_true(isnan(counters_mlp(&unknown)) && isnan(counters_aol(&unknown)));
}

TEST(a_run_and_a_window_like_it_get_the_same_prediction)
{
    const struct counter_prediction run = predict(lasting(600));

    assert_string_equal(run.set->name, "stalls");
    assert_near(run.slowdown.value, 0.5);
    assert_near(run.slowdown.low, 0.2);
    assert_near(run.slowdown.high, 0.8);
    assert_false(run.is_extrapolated);
    assert_near(predict(lasting(0.1)).slowdown.value, 0.5);
}

TEST(missing_counters_fall_back_to_the_next_fitted_set_and_its_error)
{
    struct counter_totals totals = lasting(1);

    totals.count[COUNTER_BOUND_ON_STORES] = NAN;
    assert_string_equal(predict(totals).set->name, "misses_mlp");
    assert_near(predict(totals).slowdown.value, 0.25);
    assert_near(predict(totals).slowdown.low, 0);
    assert_near(predict(totals).slowdown.high, 0.95);

    totals.count[COUNTER_CYCLES] = NAN;
    assert_string_equal(predict(totals).set->name, "miss_rate");
    assert_near(predict(totals).slowdown.value, 0.3);

    totals.seconds = NAN;
    assert_null(predict(totals).set);
    assert_true(isnan(predict(totals).slowdown.value));
}

TEST(stalls_scale_with_the_relative_gap_and_misses_with_the_gap)
{
    struct counter_totals totals = lasting(1);

    assert_near(counter_model_predict(&model, &totals, 50, 250).slowdown.value, 4 * 0.5);
    assert_near(counter_model_predict(&model, &totals, 50, 250).slowdown.high, 4 * 0.8);
    assert_near(counter_model_predict(&model, &totals, 70, 70).slowdown.high, 0);
    totals.count[COUNTER_STALLS_L3_MISS] = NAN;
    assert_near(counter_model_predict(&model, &totals, 50, 250).slowdown.value, 2 * 0.25);
}

TEST(more_cores_than_calibrated_are_capped_and_flagged)
{
    struct counter_totals totals = lasting(1);

    totals.seconds = 0.02;
    assert_near(predict(totals).slowdown.value, 0.6);
    assert_true(predict(totals).is_extrapolated);
}

TEST(a_window_without_memory_traffic_is_not_slowed)
{
    const struct counter_totals totals = { .count[COUNTER_CYCLES] = 2e8, .seconds = 0.1 };

    assert_string_equal(predict(totals).set->name, "stalls");
    assert_near(predict(totals).slowdown.value, 0);
}

TEST(multiplexing_noise_cannot_make_a_term_negative)
{
    struct counter_totals totals = lasting(0.1);

    totals.count[COUNTER_STALLS_L1D_MISS] = 0;
    assert_near(predict(totals).slowdown.value, 0.4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mlp_and_aol_follow_their_definitions),
        cmocka_unit_test(a_run_and_a_window_like_it_get_the_same_prediction),
        cmocka_unit_test(missing_counters_fall_back_to_the_next_fitted_set_and_its_error),
        cmocka_unit_test(stalls_scale_with_the_relative_gap_and_misses_with_the_gap),
        cmocka_unit_test(more_cores_than_calibrated_are_capped_and_flagged),
        cmocka_unit_test(a_window_without_memory_traffic_is_not_slowed),
        cmocka_unit_test(multiplexing_noise_cannot_make_a_term_negative),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
