#include "analyze/memory/page_set.h"
#include "tests/unit/unit.h"

enum {
    NR_OWNERS = 3,
    NR_NUMBERS = 40000
};

/* Dense stretches and lone pages, at both ends of the address space. */
static uint64_t spread(uint32_t index)
{
    return index < NR_NUMBERS / 2 ? index : (uint64_t)index * index * 9973;
}

TEST(ranks_count_the_members_before)
{
    static bool is_member[NR_OWNERS][NR_NUMBERS];
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct page_set set = { 0 };
    uint32_t rank = 0;

    for (uint32_t i = 0; i < 50000; i++) {
        const uint32_t owner = g_rand_int(random) % NR_OWNERS;
        const uint32_t index = g_rand_int(random) % NR_NUMBERS;

        page_set_add(&set, owner, spread(index));
        is_member[owner][index] = true;
    }

    g_autofree uint32_t *owners = g_new(uint32_t, set.count);
    g_autofree uint64_t *numbers = g_new(uint64_t, set.count);

    page_set_rank(&set, owners, numbers);
    page_set_mark_all(&set, true);
    for (uint32_t owner = 0; owner < NR_OWNERS; owner++) {
        for (uint32_t index = 0; index < NR_NUMBERS; index++) {
            const uint64_t number = spread(index);

            assert_int_equal(page_set_is_marked(&set, owner, number), is_member[owner][index]);
            if (!is_member[owner][index])
                continue;
            assert_int_equal(leaf_rank(page_set_leaf(&set, owner, number), number), rank);
            assert_int_equal(owners[rank], owner);
            assert_int_equal(numbers[rank++], number);
        }
    }
    assert_int_equal(set.count, rank);
    page_set_release(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_count_the_members_before),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
