#include "analyze/policies/parts/stamped_queue.h"
#include "tests/unit/unit.h"

enum {
    PAGES = 100
};

/* A plain array, in order. */
struct model {
    struct stamped_page entries[PAGES];
    uint32_t count;
};

static struct stamped_page take_out(struct model *model, uint32_t at)
{
    const struct stamped_page entry = model->entries[at];

    memmove(model->entries + at, model->entries + at + 1, (--model->count - at) * sizeof(entry));
    return entry;
}

static struct stamped_page pop_valid(struct stamped_queue *queue)
{
    struct stamped_page entry = stamped_queue_pop(queue);

    while (!stamped_queue_is_valid(queue, entry.ticket))
        entry = stamped_queue_pop(queue);
    return entry;
}

/* Returns how many entries at the front hold so many pages. */
static uint32_t entries_for(const struct stamped_queue *queue, uint32_t nr_pages)
{
    uint32_t count = 0;

    for (uint32_t at = queue->front; nr_pages; at = stamped_queue_after(queue, at), count++)
        nr_pages -= stamped_queue_is_valid(queue, queue->ring[at].ticket);
    return count;
}

TEST(it_keeps_the_order_of_an_array)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct model model = { 0 };
    struct stamped_queue queue;

    stamped_queue_init(&queue, PAGES);
    for (uint32_t round = 0; round < 100000; round++) {
        /* Long spells without a pop fill the ring. */
        const int32_t action = g_rand_int_range(random, 0, round / 1000 % 2 ? 5 : 9);
        const uint32_t some = g_rand_int(random) % MAX(model.count, 1);

        if (model.count < PAGES && (action < 3 || !model.count)) {
            struct stamped_page entry = { round, round, .group = ~round };

            if (stamped_queue_is_full(&queue))
                stamped_queue_close_up(&queue);
            entry.ticket = stamped_queue_push(&queue, entry);
            model.entries[model.count++] = entry;
        } else if (action < 5) {
            stamped_queue_remove(&queue, take_out(&model, some).ticket);
        } else if (action < 7) {
            const struct stamped_page wanted = take_out(&model, 0), got = pop_valid(&queue);

            assert_memory_equal(&got, &wanted, sizeof(got));
        } else {
            stamped_queue_rotate(&queue, entries_for(&queue, some), round);
            for (uint32_t i = 0; i < some; i++) {
                struct stamped_page entry = take_out(&model, 0);

                entry.stamp = round;
                model.entries[model.count++] = entry;
            }
        }
    }
    stamped_queue_release(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_keeps_the_order_of_an_array),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
