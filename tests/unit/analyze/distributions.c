#include "analyze/hotness/distributions.h"
#include "tests/unit/unit.h"

TEST(reuse_spans_neither_a_free_nor_a_sample_without_its_own_time)
{
    const struct activity activities[] = {
        { .time = 0, .kind = PAGE_ACCESSED },
        { .time = 3, .kind = PAGE_ACCESSED },
        { .time = 4, .kind = PAGE_LEAVES },
        { .time = 5, .kind = PAGE_ARRIVES },
        { .time = 6, .kind = PAGE_ACCESSED },
        { .time = 10, .kind = PAGE_ACCESSED, .flags = ACCESS_DEFERRED, .latency = 300 },
        { .time = 10, .kind = PAGE_ACCESSED, .flags = ACCESS_DEFERRED },
        { .time = 20, .kind = PAGE_ACCESSED },
        { .time = 27, .kind = PAGE_ACCESSED },
    };
    struct distributions found;

    distributions_init(&found, 1);
    distributions_take(&found, activities, G_N_ELEMENTS(activities));
    assert_int_equal(found.reuse_time.count, 2);
    assert_int_equal(found.reuse_time.min, 3);
    assert_int_equal(found.reuse_time.max, 7);
    assert_int_equal(found.nr_deferred, 2);
    assert_int_equal(found.latency.count, 1);
    distributions_release(&found);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reuse_spans_neither_a_free_nor_a_sample_without_its_own_time),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
