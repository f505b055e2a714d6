#include "analyze/policies/parts/radix_sort.h"
#include "tests/unit/unit.h"

enum {
    MOST_VALUES = 700
};

static int compare(const void *a, const void *b)
{
    const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

    return (x > y) - (x < y);
}

static uint64_t random_bits(GRand *random)
{
    const uint64_t high = g_rand_int(random);

    return high << 32 | g_rand_int(random);
}

static void assert_sorts(uint64_t *values, uint32_t count, uint32_t nr_ordered_bits)
{
    uint64_t expected[MOST_VALUES], sorted[MOST_VALUES];

    memcpy(expected, values, count * sizeof(*values));
    qsort(expected, count, sizeof(*expected), compare);
    radix_sort(values, count, nr_ordered_bits, sorted);
    assert_memory_equal(sorted, expected, count * sizeof(*sorted));
}

TEST(agrees_with_qsort_whichever_bits_differ)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    uint64_t values[MOST_VALUES];

    for (uint32_t count = 0; count <= MOST_VALUES; count++) {
        const uint64_t mask = random_bits(random) >> count % 64 << count % 23;

        for (uint32_t i = 0; i < count; i++)
            values[i] = random_bits(random) | ~mask;
        assert_sorts(values, count, 0);
    }
}

TEST(keeps_the_order_of_bits_that_are_in_order)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    uint64_t values[MOST_VALUES];

    for (uint32_t count = 0; count <= MOST_VALUES; count++) {
        for (uint32_t i = 0; i < count; i++)
            values[i] = (uint64_t)(g_rand_int(random) & 0x81000301) << 32 | i;
        assert_sorts(values, count, 32);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_qsort_whichever_bits_differ),
        cmocka_unit_test(keeps_the_order_of_bits_that_are_in_order),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
