#include "analyze/policies/parts/page_queues.h"
#include "tests/unit/unit.h"

enum {
    PAGES = 300,
    LAST_QUEUE = 3
};

struct record {
    uint32_t joined; /* the round */
    struct ticket ticket;
    uint8_t queue;
};

/* Returns the page that joined the queue first after that round, or NO_INDEX. */
static uint32_t joined_after(const struct record *records, uint8_t queue, uint32_t round)
{
    uint32_t first = NO_INDEX;

    for (uint32_t page = 0; page < PAGES; page++)
        if (records[page].queue == queue && records[page].joined > round &&
            (first == NO_INDEX || records[page].joined < records[first].joined))
            first = page;
    return first;
}

TEST(a_walk_meets_the_pages_in_the_order_that_they_joined)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct record records[PAGES] = { 0 };
    struct page_queues queues;

    page_queues_init(&queues, LAST_QUEUE, &records->ticket, sizeof(*records));
    for (uint32_t round = 1; round < 20000; round++) {
        const uint32_t page = (uint32_t)g_rand_int_range(random, 0, PAGES);
        const uint8_t queue = (uint8_t)g_rand_int_range(random, NO_QUEUE, LAST_QUEUE + 1);

        records[page].queue = queue;
        records[page].joined = round;
        page_queues_move(&queues, page, queue);
        if (queue == NO_QUEUE || round % 50)
            continue;

        uint32_t cursor = 0, nr_left = 0;

        for (uint32_t it = joined_after(records, queue, 0); it != NO_INDEX;
             it = joined_after(records, queue, records[it].joined)) {
            assert_int_equal(page_queues_next(&queues, queue, &cursor), it);
            if (g_rand_int_range(random, 0, 8)) {
                nr_left++;
                continue;
            }
            records[it].queue = NO_QUEUE;
            page_queues_move(&queues, it, NO_QUEUE);
        }
        assert_int_equal(page_queues_next(&queues, queue, &cursor), NO_INDEX);
        assert_int_equal(page_queues_count(&queues, queue), nr_left);
    }
    page_queues_release(&queues);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_meets_the_pages_in_the_order_that_they_joined),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
