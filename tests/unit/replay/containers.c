/* The ledger's page map and queue, against GLib's containers. */
#include "replay/ledger/page_map.h"
#include "replay/ledger/queue.h"
#include "tests/unit/unit.h"

enum {
    NR_TURNS = 20000
};

TEST(a_page_map_keeps_runs_negative_offsets_and_odd_ones_apart)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) model = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct page_map map = { .shift = 14 };

    for (uint32_t turn = 0; turn < NR_TURNS; turn++) {
        const uint32_t owner = (uint32_t)g_rand_int_range(random, 0, 3);
        const int32_t offset = 4096 * g_rand_int_range(random, -2000, 2000);
        char *name = g_strdup_printf("%u %d", owner, offset);
        const uint32_t expected = GPOINTER_TO_UINT(g_hash_table_lookup(model, name)) - 1;

        assert_int_equal(page_map_find(&map, owner, (uint64_t)offset), expected);
        assert_int_equal(*page_map_at(&map, owner, (uint64_t)offset), expected);
        *page_map_at(&map, owner, (uint64_t)offset) = turn;
        g_hash_table_insert(model, name, GUINT_TO_POINTER(turn + 1));
    }
    page_map_release(&map);
}

TEST(a_queue_keeps_the_order_and_each_index_once)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    GQueue model = G_QUEUE_INIT;
    struct queue queue = { 0 };

    for (uint32_t turn = 0; turn < NR_TURNS; turn++) {
        uint32_t index = (uint32_t)g_rand_int_range(random, 0, 40);

        if (g_rand_boolean(random)) {
            queue_push(&queue, index);
            if (!g_queue_find(&model, GUINT_TO_POINTER(index)))
                g_queue_push_tail(&model, GUINT_TO_POINTER(index));
        } else if (queue_pop(&queue, &index)) {
            assert_int_equal(index, GPOINTER_TO_UINT(g_queue_pop_head(&model)));
        }
        assert_int_equal(queue_length(&queue), model.length);
    }
    g_queue_clear(&model);
    queue_release(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_map_keeps_runs_negative_offsets_and_odd_ones_apart),
        cmocka_unit_test(a_queue_keeps_the_order_and_each_index_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
