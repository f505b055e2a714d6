#include <math.h>

#include "analyze/sim/score.h"
#include "tests/unit/unit.h"

static void add(struct score *score, int index, int total, double weight, bool is_fast)
{
    score_add(score,
              &(struct activity){ .weight = weight, .block = (uint8_t)(index * NR_BLOCKS / total) },
              is_fast);
}

TEST(even_samples_get_wilsons_interval)
{
    struct score score = { 0 };

    /* 80 of 320, spread evenly: (p + z2/2n -+ z sqrt(pq/n + z2/4n2)) / (1 + z2/n). */
    for (int i = 0; i < 320; i++)
        add(&score, i, 320, 7, i % 10 < (i < 160 ? 2 : 3));

    const struct estimate share = score_share(&score);

    assert_float_equal(share.value, 0.25, 1e-6);
    assert_float_equal(share.low, 0.205714, 1e-5);
    assert_float_equal(share.high, 0.300217, 1e-5);
}

TEST(a_sample_weighs_its_period)
{
    struct score score = { 0 };

    add(&score, 0, 2, 3, true);
    add(&score, 1, 2, 1, false);
    assert_float_equal(score_share(&score).value, 0.75, 1e-6);
}

TEST(no_samples_give_no_share)
{
    assert_true(isnan(score_share(&(struct score){ 0 }).value));
}

TEST(interval_covers_the_truth_when_samples_come_in_bursts)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int covered = 0;

    for (int run = 0; run < 400; run++) {
        struct score score = { 0 };
        bool is_fast = false;

        for (int i = 0; i < 5000; i++) {
            if (i % 25 == 0)
                is_fast = g_rand_double(random) < 0.3;
            add(&score, i, 5000, 1, is_fast);
        }
        covered += score_share(&score).low <= 0.3 && 0.3 <= score_share(&score).high;
    }
    assert_in_range(covered, 368, 392); /* 95%, within three standard errors */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(even_samples_get_wilsons_interval),
        cmocka_unit_test(a_sample_weighs_its_period),
        cmocka_unit_test(no_samples_give_no_share),
        cmocka_unit_test(interval_covers_the_truth_when_samples_come_in_bursts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
