#include <stdatomic.h>

#include "analyze/lab/crew.h"
#include "tests/unit/unit.h"

enum {
    NR_ITEMS = 41
};

static void count_call(void *calls, size_t item)
{
    ((atomic_uint *)calls)[item]++;
}

TEST(each_item_is_done_once)
{
    for (uint32_t nr_threads = 1; nr_threads <= 5; nr_threads++) {
        struct crew *crew = crew_new(nr_threads);

        for (size_t count = 0; count <= NR_ITEMS; count++) {
            atomic_uint calls[NR_ITEMS] = { 0 };

            crew_run(crew, count_call, calls, count);
            for (size_t item = 0; item < NR_ITEMS; item++)
                assert_int_equal(calls[item], item < count);
        }
        crew_free(crew);
    }
}

/* Item 0 holds up its worker until all others are done, that worker's own among them. */
static void wait_for_the_rest(void *nr_done, size_t item)
{
    while (item == 0 && *(atomic_uint *)nr_done < NR_ITEMS - 1)
        g_usleep(100);
    ++*(atomic_uint *)nr_done;
}

TEST(an_idle_worker_takes_over_from_a_busy_one)
{
    struct crew *crew = crew_new(2);
    atomic_uint nr_done = 0;

    crew_run(crew, wait_for_the_rest, &nr_done, NR_ITEMS);
    assert_int_equal(nr_done, NR_ITEMS);
    crew_free(crew);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_item_is_done_once),
        cmocka_unit_test(an_idle_worker_takes_over_from_a_busy_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
