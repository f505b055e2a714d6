#include "analyze/policies/parts/dice.h"

#include <math.h>

#include "tests/unit/unit.h"

enum {
    DRAWS = 4000000
};

static void assert_count_fits(uint32_t count, double chance)
{
    assert_true(fabs(count - DRAWS * chance) < 4.5 * sqrt(DRAWS * chance * (1 - chance)));
}

TEST(exponentials_follow_their_law_from_the_peak_to_the_tail)
{
    static const double edges[] = { 1e-4, 0.01, 0.05, 0.1, 0.3, 1, 2, 4, 6, 7.5, 8, 9, 11 };
    uint32_t above[G_N_ELEMENTS(edges)] = { 0 };
    struct dice dice;

    dice_init(&dice, 1);
    for (uint32_t i = 0; i < DRAWS; i++) {
        const double x = dice_exponential(&dice);

        for (size_t e = 0; e < G_N_ELEMENTS(edges); e++)
            above[e] += x > edges[e];
    }
    for (size_t e = 0; e < G_N_ELEMENTS(edges); e++)
        assert_count_fits(above[e], exp(-edges[e]));
}

TEST(every_pair_of_faces_is_as_likely)
{
    uint32_t counts[6][6] = { 0 };
    struct dice dice;

    dice_init(&dice, 0);
    for (uint32_t i = 0; i < DRAWS; i++) {
        const uint32_t first = dice_below(&dice, 6);

        counts[first][dice_below(&dice, 6)]++;
    }
    for (uint32_t pair = 0; pair < 36; pair++)
        assert_count_fits(counts[pair / 6][pair % 6], 1.0 / 36);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exponentials_follow_their_law_from_the_peak_to_the_tail),
        cmocka_unit_test(every_pair_of_faces_is_as_likely),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
