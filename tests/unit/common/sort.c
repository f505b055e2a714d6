#include <stdlib.h>

#include "common/stats/sort.h"
#include "tests/unit/unit.h"

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

TEST(reals_come_out_as_from_qsort)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (uint32_t round = 0; round < 200; round++) {
        const size_t count = round % 50 * 7;
        double values[350], expected[350];

        for (size_t i = 0; i < count; i++)
            values[i] = expected[i] = round % 2 ? g_rand_int_range(random, 0, 9) * 400.0
                                                : g_rand_double_range(random, -1e9, 1e3);
        sort_reals(values, count);
        qsort(expected, count, sizeof(*expected), rising);
        assert_memory_equal(values, expected, count * sizeof(*values));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_come_out_as_from_qsort),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
