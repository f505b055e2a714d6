#include "tests/unit/unit.h"

#include <math.h>

#include "analyze/cost/fit.h"

enum {
    NR_POINTS = 12
};

TEST(a_constant_term_fits_the_median_whatever_the_outlier)
{
    const struct fit_point points[] = {
        { { 1 }, 3 }, { { 1 }, 1000 }, { { 1 }, 1 }, { { 1 }, 2 }, { { 1 }, 7 },
    };
    double coefficients[MAX_TERMS];
    const double error = fit_least_absolute(points, G_N_ELEMENTS(points), coefficients);

    assert_float_equal(coefficients[0], 3, 1e-6);
    assert_true(coefficients[1] == 0);
    assert_float_equal(error, (997 + 2 + 1 + 4), 1e-3);
}

TEST(a_term_that_would_be_negative_is_dropped)
{
    /* 2a - b fits exactly; with b at 0, a is the median of 2, 1 and 0. */
    const struct fit_point points[] = { { { 1, 0 }, 2 }, { { 1, 1 }, 1 }, { { 1, 2 }, 0 } };
    double coefficients[MAX_TERMS];

    fit_least_absolute(points, G_N_ELEMENTS(points), coefficients);
    assert_float_equal(coefficients[0], 1, 1e-6);
    assert_true(coefficients[1] == 0);
}

/* With two terms, a minimum lies where two lines cross: of exact fit to a point, or an axis. */
static double least_error_by_trying_all(const struct fit_point *points)
{
    struct fit_point lines[NR_POINTS + 2] = { { { 1, 0 }, 0 }, { { 0, 1 }, 0 } };
    double least = INFINITY;

    memcpy(lines + 2, points, NR_POINTS * sizeof(*points));
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        for (size_t j = 0; j < i; j++) {
            const struct fit_point p = lines[i], q = lines[j];
            const double det = p.terms[0] * q.terms[1] - p.terms[1] * q.terms[0];
            const double a = (p.target * q.terms[1] - p.terms[1] * q.target) / det;
            const double b = (p.terms[0] * q.target - p.target * q.terms[0]) / det;
            double error = 0;

            for (size_t k = 0; k < NR_POINTS; k++)
                error += fabs(a * points[k].terms[0] + b * points[k].terms[1] - points[k].target);
            if (det != 0 && a >= 0 && b >= 0)
                least = fmin(least, error);
        }
    }
    return least;
}

/* Small whole numbers make ties, repeated points and collinear terms common. */
TEST(the_minimum_equals_brute_force)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (size_t trial = 0; trial < 5000; trial++) {
        struct fit_point points[NR_POINTS] = { 0 };
        double coefficients[MAX_TERMS];

        for (size_t i = 0; i < NR_POINTS; i++) {
            points[i].terms[0] = g_rand_int_range(random, 0, 4);
            points[i].terms[1] = trial % 10 ? g_rand_int_range(random, 0, 4) : points[i].terms[0];
            points[i].target = g_rand_int_range(random, -2, 9);
        }

        const double error = fit_least_absolute(points, NR_POINTS, coefficients);

        assert_true(fabs(error - least_error_by_trying_all(points)) < 1e-6);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_constant_term_fits_the_median_whatever_the_outlier),
        cmocka_unit_test(a_term_that_would_be_negative_is_dropped),
        cmocka_unit_test(the_minimum_equals_brute_force),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
