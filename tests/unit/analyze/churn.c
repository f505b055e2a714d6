#include <math.h>

#include "analyze/hotness/churn.h"
#include "tests/unit/unit.h"

enum {
    NR_SLICES = 4,
    SLICE_SAMPLES = 4000,
    NR_HOT = 2000,
    NR_RUNS = 100
};

/* Accesses are even over NR_HOT pages, which shift by `step` in each slice. */
static struct churn_estimate measure(GRand *random, uint32_t step, uint32_t burst)
{
    struct churn *churn =
        churn_new(NR_HOT * NR_SLICES, (struct slicing){ SLICE_SAMPLES, NR_SLICES });
    struct activity sample = { .kind = PAGE_ACCESSED, .flags = ACCESS_SCORED };

    for (uint32_t i = 0; i < NR_SLICES * SLICE_SAMPLES; i++) {
        if (i % burst == 0)
            sample.page = i / SLICE_SAMPLES * step + (uint32_t)g_rand_int_range(random, 0, NR_HOT);
        sample.time = i;
        sample.weight = g_rand_double_range(random, 1, 3);
        churn_take(churn, &sample, 1);
    }
    churn_finish(churn);

    const struct churn_estimate estimate = churn_overall(churn);

    assert_true(isnan(churn_into(churn, 0).value));
    churn_free(churn);
    return estimate;
}

static void assert_finds(double truth, uint32_t burst, double tolerance)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double sum = 0, width = 0;
    int32_t covered = 0;

    for (int32_t run = 0; run < NR_RUNS; run++) {
        const struct churn_estimate found = measure(random, (uint32_t)(truth * NR_HOT), burst);

        sum += found.value;
        width += found.high - found.low;
        covered += found.low <= truth && truth <= found.high;
    }
    assert_true(fabs(sum / NR_RUNS - truth) <= tolerance);
    assert_true(width / NR_RUNS < 8 * tolerance);
    assert_in_range(covered, 92, NR_RUNS);
}

TEST(churn_is_the_share_of_the_hot_pages_that_was_replaced)
{
    assert_finds(0, 1, 0.015);
    assert_finds(0.25, 1, 0.015);
    assert_finds(0.75, 1, 0.015);
    assert_finds(1, 1, 0.015);
}

TEST(bursts_on_one_page_are_not_churn)
{
    assert_finds(0, 5, 0.05);
    assert_finds(0.5, 5, 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(churn_is_the_share_of_the_hot_pages_that_was_replaced),
        cmocka_unit_test(bursts_on_one_page_are_not_churn),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
