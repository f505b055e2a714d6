#include "tests/unit/unit.h"

#include <math.h>

#include "analyze/cost/machine_file.h"

static int parse(const char *text, struct machine_model *machine, struct diag *diag)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_auto_t *json = json_loads(quoted, 0, NULL);

    assert_non_null(json);
    return machine_from_json(json, machine, diag);
}

TEST(loaded_latency_follows_the_curve_and_then_the_demand)
{
    const double expected[][2] = { { 0, 200 },   { 2.5, 250 }, { 5, 300 },
                                   { 7.5, 450 }, { 10, 600 },  { 30, 1800 } };
    struct machine_model machine;
    struct diag diag = { 0 };

    assert_int_equal(parse("{'slow_latency_ns': 200, 'slow_gb_per_s': 10,"
                           " 'slow_load_curve': [[0.5, 1.5], [1, 3]]}",
                           &machine, &diag),
                     0);
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const double ns = tier_loaded_latency_ns(machine_slow_tier(&machine), expected[i][0] * 1e9);

        assert_true(fabs(ns - expected[i][1]) < 1e-9);
    }
    assert_true(tier_loaded_latency_ns(machine_fast_tier(&machine), 0) == 90);
}

TEST(a_partial_file_keeps_the_rest_of_its_preset)
{
    struct machine_model machine;
    struct diag diag = { 0 };

    assert_int_equal(parse("{'preset': 'remote-numa', 'move_4k_ns': 5}", &machine, &diag), 0);
    assert_true(machine.small_move_ns == 5 && machine.slow_latency_ns == 140);
    assert_int_equal(parse("{}", &machine, &diag), 0);
    assert_true(machine.slow_latency_ns == 250 && machine.slow_gb_per_s == 25);
}

TEST(json_is_read_back_whole)
{
    struct machine_model machine = machine_default(), copy;
    struct diag diag = { 0 };

    machine.fast_gb_per_s = 29;
    machine.fast_curve.points[0].factor = 1.125;
    machine.counters.range.slow_latency_ns = 333;
    machine.counters.fits[TERMS_STALLS].coefficients[3] = 0.5;
    machine.counters.fits[TERMS_MISSES].is_fitted = false;

    json_auto_t *json = machine_json(&machine);

    assert_int_equal(machine_from_json(json, &copy, &diag), 0);

    json_auto_t *again = machine_json(&copy);

    assert_true(json_equal(json, again));
    assert_true(copy.counters.fits[TERMS_STALLS].coefficients[3] == 0.5);
    assert_false(copy.counters.fits[TERMS_MISSES].is_fitted);
}

#define MODEL(sets)                                                                                \
    "{'counter_model': {'fast_latency_ns': 90, 'slow_latency_ns': 190, 'max_cycles_per_s': 1,"     \
    " 'max_slowdown': 1, 'term_sets': " sets "}}"

TEST(faults_are_named)
{
    static const char *const cases[][2] = {
        { "[]", "expected an object" },
        { "{'slow_latency': 300}", "unknown key \"slow_latency\"" },
        { "{'version': 2, 'new_key': 1}", "version 2, and this pact reads up to 1" },
        { "{'version': '1'}", "version is not" },
        { "{'preset': 'optane'}", "unknown preset" },
        { "{'slow_latency_ns': '300ns'}", "slow_latency_ns is not a number" },
        { "{'fast_latency_ns': 0}", "fast_latency_ns is 0, less than 1" },
        { "{'slow_gb_per_s': 25000}", "slow_gb_per_s is 25000, more than 10000" },
        { "{'fast_latency_ns': 300}", "slow_latency_ns (250) is below" },
        { "{'fast_load_curve': []}", "fast_load_curve is not a list" },
        { "{'fast_load_curve': [[1]]}", "point 1 is not two numbers" },
        { "{'fast_load_curve': [[0.5, 2], [1, 1.5]]}", "point 2 needs" },
        { "{'fast_load_curve': [[1, 264]]}", "point 1 needs" },
        { "{'slow_load_curve': [[0.5, 2]]}", "ends before" },
        { "{'counter_model': {}}", "counter_model: fast_latency_ns is missing" },
        { MODEL("{'best': {}}"), "term_sets: unknown key \"best\"" },
        { MODEL("{'misses': {'coefficients': {}}}"), "term_sets.misses: runs is missing" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct machine_model machine;
        struct diag diag = { 0 };

        assert_true(parse(cases[i][0], &machine, &diag) < 0);
        assert_contains(diag.cause, cases[i][1]);
        assert_true(diag.remedy[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loaded_latency_follows_the_curve_and_then_the_demand),
        cmocka_unit_test(a_partial_file_keeps_the_rest_of_its_preset),
        cmocka_unit_test(json_is_read_back_whole),
        cmocka_unit_test(faults_are_named),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
