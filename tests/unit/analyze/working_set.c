#include <math.h>

#include "analyze/hotness/working_set.h"
#include "tests/unit/unit.h"

TEST(residency_carries_through_slices_without_activity)
{
    const struct activity activities[] = {
        { .time = 0, .page = 0, .kind = PAGE_ARRIVES },
        { .time = 1, .page = 1, .kind = PAGE_ARRIVES },
        { .time = 2, .page = 1, .kind = PAGE_ACCESSED, .flags = ACCESS_SCORED },
        { .time = 3, .page = 1, .kind = PAGE_ACCESSED, .flags = ACCESS_SCORED },
        { .time = 5, .page = 2, .kind = PAGE_ARRIVES },
        { .time = 5, .page = 2, .kind = PAGE_LEAVES },
        { .time = 9, .page = 0, .kind = PAGE_ACCESSED },
        { .time = 20, .page = 1, .kind = PAGE_ACCESSED, .flags = ACCESS_SCORED },
        { .time = 21, .page = 1, .kind = PAGE_LEAVES },
    };
    const struct working_slice expected[] = {
        { .peak_resident = 2, .peak_touched = 3, .samples = 2, .sampled = 1, .sampled_twice = 1 },
        { .peak_resident = 2, .peak_touched = 2 },
        { .peak_resident = 2, .peak_touched = 2, .samples = 1, .sampled = 1, .sampled_once = 1 },
        { .peak_resident = 1, .peak_touched = 1 },
    };
    struct working_set set;

    working_set_init(&set, 3, (struct slicing){ 10, 4 });
    working_set_take(&set, activities, G_N_ELEMENTS(activities));
    working_set_finish(&set);
    assert_memory_equal(set.slices, expected, sizeof(expected));
    assert_true(isnan(working_slice_unseen_share(&set.slices[1])));
    working_set_release(&set);
}

TEST(a_scan_beside_one_hot_page_is_not_extrapolated)
{
    const struct working_slice slice = { .samples = 5000, .sampled = 501, .sampled_once = 500 };

    assert_true(isnan(working_slice_estimate(&slice)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(residency_carries_through_slices_without_activity),
        cmocka_unit_test(a_scan_beside_one_hot_page_is_not_extrapolated),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
