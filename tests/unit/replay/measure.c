#include "replay/measure/metric.h"
#include "replay/measure/ratio.h"
#include "tests/unit/unit.h"

TEST(pairs_give_the_geometric_mean_and_students_interval)
{
    /* The ratios 1, 2 and 4: logarithms with a mean and a deviation of ln 2. */
    const double base[] = { 5, 3, 1 }, costs[] = { 5, 6, 4 };
    const struct ratio ratio = ratio_of_pairs(costs, base, 3);

    assert_float_equal(ratio.slowdown, 1, 1e-6);
    assert_float_equal(ratio.low, -0.64259, 1e-4); /* 2^(1 - 4.303 / sqrt 3) - 1 */
    assert_float_equal(ratio.high, 10.1916, 1e-2);
}

TEST(the_last_match_is_the_figure)
{
    static const char text[] = "time 9\n\xff\0time 2.5e1\ndone";
    struct diag diag = { 0 };
    double figure = 0;

    assert_int_equal(metric_find(text, sizeof(text) - 1, "time (\\S+)$", &figure, &diag), 0);
    assert_float_equal(figure, 25, 0);
}

TEST(what_is_no_figure_is_refused)
{
    struct diag diag = { 0 };
    double figure;

    assert_true(metric_find("ops 1,500", 9, "ops (\\S+)", &figure, &diag) < 0);
    assert_contains(diag.cause, "'1,500'");
    assert_true(metric_find("ops 0", 5, "ops (\\S+)", &figure, &diag) < 0);
    assert_true(metric_find(NULL, 0, "ops (\\S+)", &figure, &diag) < 0);
    assert_contains(diag.cause, "nothing");
    assert_true(metric_check("ops \\d+", &diag) < 0);
    assert_true(metric_check("ops (", &diag) < 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_give_the_geometric_mean_and_students_interval),
        cmocka_unit_test(the_last_match_is_the_figure),
        cmocka_unit_test(what_is_no_figure_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
