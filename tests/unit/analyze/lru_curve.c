#include "analyze/hotness/lru_curve.h"
#include "tests/unit/unit.h"

enum {
    NR_PAGES = 70,
    NR_SAMPLES = 3000
};

static struct lru_misses brute_force(const struct activity *activities, uint32_t size)
{
    g_autoptr(GQueue) cache = g_queue_new();
    struct lru_misses misses = { 0 };

    for (const struct activity *it = activities; it < activities + NR_SAMPLES; it++) {
        if (!(it->flags & ACCESS_SCORED))
            continue;
        if (!g_queue_remove(cache, GUINT_TO_POINTER(it->page))) {
            misses.samples++;
            misses.weight += it->weight;
        }
        g_queue_push_head(cache, GUINT_TO_POINTER(it->page));
        if (cache->length > size)
            g_queue_pop_tail(cache);
    }
    return misses;
}

TEST(the_curve_equals_lru_run_at_every_size)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree struct activity *activities = g_new(struct activity, NR_SAMPLES);

    for (int32_t used = 1; used <= NR_PAGES; used += 23) {
        struct lru_curve curve;

        for (int32_t i = 0; i < NR_SAMPLES; i++) {
            const int32_t skewed =
                g_rand_int_range(random, 0, g_rand_int_range(random, 0, used) + 1);

            activities[i] = (struct activity){
                .kind = PAGE_ACCESSED,
                .page = (uint32_t)(i / 500 % 2 ? i % used : skewed),
                .weight = g_rand_int_range(random, 1, 100),
                .flags = i % 11 ? ACCESS_SCORED : 0,
            };
        }
        lru_curve_init(&curve, NR_PAGES);
        lru_curve_take(&curve, activities, NR_SAMPLES);
        lru_curve_finish(&curve);
        for (uint32_t size = 0; size <= NR_PAGES + 1; size++) {
            const struct lru_misses expected = brute_force(activities, size);

            assert_int_equal(lru_curve_at(&curve, size).samples, expected.samples);
            assert_true(lru_curve_at(&curve, size).weight == expected.weight);
        }
        lru_curve_release(&curve);
    }
}

/* Walking a round of N pages, every sample after the first round has N - 1 others since its last.
 */
TEST(a_long_round_misses_until_it_fits)
{
    const uint32_t nr_pages = 20000, nr_rounds = 8;
    struct lru_curve curve;

    lru_curve_init(&curve, nr_pages);
    for (uint32_t i = 0; i < nr_pages * nr_rounds; i++) {
        const struct activity sample = { .kind = PAGE_ACCESSED,
                                         .page = i * 7919 % nr_pages,
                                         .flags = ACCESS_SCORED };

        lru_curve_take(&curve, &sample, 1);
    }
    lru_curve_finish(&curve);
    assert_int_equal(lru_curve_at(&curve, nr_pages - 1).samples, nr_pages * nr_rounds);
    assert_int_equal(lru_curve_at(&curve, nr_pages).samples, nr_pages);
    lru_curve_release(&curve);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_curve_equals_lru_run_at_every_size),
        cmocka_unit_test(a_long_round_misses_until_it_fits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
