#include "analyze/policies/parts/heap.h"
#include "tests/unit/unit.h"

enum {
    IDS = 50
};

TEST(top_is_the_lowest_key_and_then_the_lowest_id)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int keys[IDS] = { 0 }; /* 0 for absent */
    struct heap heap;

    heap_init(&heap, IDS);
    for (int round = 0; round < 20000; round++) {
        const uint32_t id = (uint32_t)g_rand_int_range(random, 0, IDS);
        uint32_t lowest = IDS, count = 0;

        keys[id] = g_rand_boolean(random) ? g_rand_int_range(random, 1, 30) : 0;
        if (keys[id])
            heap_set(&heap, id, (float)keys[id]);
        else
            heap_remove(&heap, id);
        for (uint32_t i = 0; i < IDS; i++) {
            count += keys[i] != 0;
            if (keys[i] && (lowest == IDS || keys[i] < keys[lowest]))
                lowest = i;
        }
        assert_int_equal(heap.count, count);
        if (count)
            assert_int_equal(heap.entries[0].id, lowest);
    }
    heap_release(&heap);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(top_is_the_lowest_key_and_then_the_lowest_id),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
