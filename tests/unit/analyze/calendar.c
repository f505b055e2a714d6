#include "analyze/policies/parts/calendar.h"
#include "tests/unit/unit.h"

enum {
    PAGES = 40,
    TICKS = 7
};

struct booking {
    uint32_t tick, round; /* the tick is 0 for none */
};

static uint32_t longest_due(const struct booking *bookings, uint32_t now)
{
    uint32_t first = NO_INDEX;

    for (uint32_t page = 0; page < PAGES; page++) {
        const struct booking it = bookings[page];

        if (it.tick && it.tick <= now &&
            (first == NO_INDEX || it.tick < bookings[first].tick ||
             (it.tick == bookings[first].tick && it.round < bookings[first].round)))
            first = page;
    }
    return first;
}

TEST(pages_come_by_tick_and_then_in_the_order_added)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct booking bookings[PAGES] = { 0 };
    struct calendar calendar;
    uint32_t now = 0;

    calendar_init(&calendar, g_new0(struct calendar_link, PAGES), PAGES, TICKS);
    for (uint32_t round = 0; round < 50000; round++) {
        const int32_t action = g_rand_int_range(random, 0, 10);
        const uint32_t delay = (uint32_t)g_rand_int_range(random, 0, TICKS);
        const uint32_t first = calendar_first(&calendar);
        const uint32_t page =
            action < 3 && first != NO_INDEX ? first : (uint32_t)g_rand_int_range(random, 0, PAGES);

        assert_int_equal(first, longest_due(bookings, now));
        calendar_remove(&calendar, page);
        bookings[page].tick = 0;
        if (action == 3) {
            calendar_tick(&calendar);
            now++;
        } else if (action > 3) {
            calendar_add(&calendar, page, delay);
            bookings[page] = (struct booking){ now + 1 + delay, round };
        }
    }
    calendar_release(&calendar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_come_by_tick_and_then_in_the_order_added),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
