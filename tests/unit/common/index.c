#include "common/base/index.h"

#include "tests/unit/unit.h"

TEST(random_pairs_are_numbered_in_order_of_first_sight)
{
    enum {
        NR_OWNERS = 4,
        NR_NUMBERS = 2000
    };
    static uint32_t seen[NR_OWNERS][NR_NUMBERS]; /* the entry plus one */
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct page_index index = { 0 };
    uint32_t count = 0;

    for (size_t i = 0; i < 20000; i++) {
        const uint32_t owner = g_rand_int(random) % NR_OWNERS;
        const uint32_t choice = g_rand_int(random) % NR_NUMBERS;
        /* These numbers differ in the bits where the hash mixes the owner in. */
        const uint64_t number = (uint64_t)choice << 40;
        uint32_t *entry = &seen[owner][choice];

        assert_int_equal(page_index_find(&index, owner, number), *entry ? *entry - 1 : NO_INDEX);
        if (!*entry)
            *entry = ++count;
        assert_int_equal(page_index_intern(&index, owner, number), *entry - 1);
        assert_int_equal(index.count, count);
        assert_int_equal(index.owner[*entry - 1], owner);
        assert_int_equal(index.number[*entry - 1], number);
    }
    page_index_release(&index);
}

TEST(a_released_index_starts_again)
{
    struct page_index index = { 0 };

    assert_int_equal(page_index_intern(&index, 0, 0), 0);
    assert_int_equal(page_index_intern(&index, UINT32_MAX, UINT64_MAX), 1);
    page_index_release(&index);
    assert_int_equal(page_index_find(&index, 0, 0), NO_INDEX);
    assert_int_equal(page_index_intern(&index, UINT32_MAX, UINT64_MAX), 0);
    page_index_release(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_pairs_are_numbered_in_order_of_first_sight),
        cmocka_unit_test(a_released_index_starts_again),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
