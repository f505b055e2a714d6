#include "analyze/hotness/breakdown.h"
#include "tests/unit/unit.h"

static void assert_usage(const GArray *usages, uint32_t index, struct usage expected)
{
    assert_memory_equal(&g_array_index(usages, struct usage, index), &expected, sizeof(expected));
}

TEST(a_shared_page_is_held_by_its_owner_and_sampled_by_its_reader)
{
    const struct space parent = { .id = 0 }, child = { .id = 1 };
    const struct place all[] = { { 0 }, { .space = &parent }, { .space = &child } };
    const struct places places = { .all = g_array_new(FALSE, FALSE, sizeof(struct place)) };
    const struct activity activities[] = {
        { .page = 0, .place = 1, .kind = PAGE_ARRIVES },
        { .page = 1, .place = 1, .kind = PAGE_ARRIVES },
        { .page = 2, .place = 2, .kind = PAGE_ARRIVES },
        { .page = 0, .place = 1, .kind = PAGE_ACCESSED, .flags = ACCESS_SCORED, .weight = 1 },
        { .page = 0, .place = 2, .kind = PAGE_ACCESSED, .flags = ACCESS_SCORED, .weight = 10 },
        { .page = 2, .place = 2, .kind = PAGE_ACCESSED, .flags = ACCESS_SCORED, .weight = 100 },
        { .page = 2, .place = 2, .kind = PAGE_ACCESSED, .weight = 1000 },
        { .time = 5, .page = 1, .kind = PAGE_LEAVES },
    };
    const struct usage of_parent = {
        .samples = 1,
        .weight = 1,
        .held_weight = 1,
        .held = 1,
        .time = 5,
        .earlier_peak = 2,
        .peak_touched = 2,
    };
    const struct usage of_child = {
        .samples = 3, .weight = 110, .held_weight = 100, .held = 1, .peak_touched = 1
    };
    struct pages pages = { 0 };
    struct breakdown breakdown;

    g_array_append_vals(places.all, all, G_N_ELEMENTS(all));
    page_set_add(&pages.set, parent.id, 7);
    page_set_add(&pages.set, parent.id, 8);
    page_set_add(&pages.set, child.id, 8);
    pages_sort(&pages);
    breakdown_init(&breakdown, &pages, &places);
    breakdown_take(&breakdown, activities, G_N_ELEMENTS(activities));
    assert_usage(breakdown.by_space, parent.id, of_parent);
    assert_usage(breakdown.by_space, child.id, of_child);
    assert_usage(breakdown.by_place, 1, of_parent);
    assert_usage(breakdown.by_place, 2, of_child);
    breakdown_release(&breakdown);
    pages_release(&pages);
    g_array_unref(places.all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_page_is_held_by_its_owner_and_sampled_by_its_reader),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
